// Package app is simulated producers and consumers. Each is a sequence of steps that take time, and can
// die between any two. They reach the broker through AMQP methods alone, and must know nothing of its insides.
package app

import (
	"sort"

	"github.com/warren/warren/model/amqp"
	"github.com/warren/warren/model/store"
	"github.com/warren/warren/sim"
	"github.com/warren/warren/sim/history"
)

// Dialer opens a connection to a node.
type Dialer func(node history.NodeID, from *sim.Process, client history.ClientID, heartbeat sim.Time) *sim.Socket[amqp.Frame]

// Env is what the applications of one run share.
type Env struct {
	Network  *sim.Network
	Recorder *history.Recorder
	Contents *amqp.Contents
	Dial     Dialer
	Nodes    int
	Database *store.Database
	Cache    *store.Cache
	// QueueTTL is for skipping a requeue loop to its end. No application acts on it.
	QueueTTL func(history.QueueID) sim.Time
	// Livelocked is told when a message is known to go round for ever.
	Livelocked func()

	clients  []*Client
	sources  []*producer
	messages uint32
	rows     uint32
	sessions store.Session
	groups   uint32

	calm         bool   // no fault is under way or scheduled
	era          uint64 // ends when anything is applied, or the calm begins or ends
	progress     uint64
	longestRetry sim.Time
}

// Clients returns every producer and consumer instance, in the order added. Their IDs count from 1.
func (e *Env) Clients() []*Client { return e.clients }

// SetCalm says whether the faults are over. Only then can endless redelivery be called a livelock.
func (e *Env) SetCalm(calm bool) {
	e.calm = calm
	e.era++
	e.progress++
}

// Progress returns a number that changes whenever a message gets any further.
func (e *Env) Progress() uint64 { return e.progress }

// LongestRetry returns the longest that any client has waited, or is waiting, to try something again.
func (e *Env) LongestRetry() sim.Time { return e.longestRetry }

// RecordLeftovers ends a history with what the producers have not finished.
func (e *Env) RecordLeftovers() {
	for _, p := range e.sources {
		p.recordLeftovers()
	}
}

func (e *Env) now() sim.Time { return e.Network.Kernel().Now() }

// sourceOf returns the producer of a message, whose traits stand in for the message's body.
func (e *Env) sourceOf(id history.MessageID) *producer {
	return e.sources[sort.Search(len(e.sources), func(i int) bool { return e.sources[i].first > id })-1]
}
