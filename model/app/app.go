// Package app is simulated producers and consumers. Each is a sequence of steps that take time, and can
// die between any two. They reach the broker through AMQP methods alone, and must know nothing of its insides.
package app

import (
	"sort"

	"github.com/warren/warren/model/amqp"
	"github.com/warren/warren/model/store"
	"github.com/warren/warren/model/trap"
	"github.com/warren/warren/sim"
	"github.com/warren/warren/sim/history"
)

// Dialer opens a connection to a node.
type Dialer func(node history.NodeID, from *sim.Process, client history.ClientID, heartbeat sim.Time) *sim.Socket[amqp.Frame]

// Env is what the applications of one run share.
type Env struct {
	Seed     uint64
	Network  *sim.Network
	Recorder *history.Recorder
	Contents *amqp.Contents
	Dial     Dialer
	Traps    *trap.Traps
	Detailed bool // every frame of a client, and every call to a store, is recorded
	Only     Selection
	Nodes    int
	Database *store.Database
	Cache    *store.Cache
	// QueueTTL is for skipping a requeue loop to its end. No application acts on it.
	QueueTTL func(history.QueueID) sim.Time
	// Livelocked is told when a message is known to go round for ever.
	Livelocked func()
	// Depth is what an autoscaler reads.
	Depth func(history.QueueID) (messages int, known bool)

	clients     []*Client
	producers   []*producer
	groups      []*group
	batchIDs    map[uint32]uint32 // from a fresh id of a batch to that of its first message
	batches     map[history.MessageID][]history.MessageID
	extraIDs    uint32 // given out above those of the messages
	readsStamps bool
	messages    uint32
	rows        uint32
	sessions    store.Session
	texts       texts

	calm         bool   // no fault is under way or scheduled
	era          uint64 // ends when a group applies something new, or the calm begins or ends
	progress     uint64
	advancedAt   sim.Time
	longestRetry sim.Time
	dozing       []*scaler
}

// Clients returns every producer and consumer instance, in the order added. Their IDs count from 1.
func (e *Env) Clients() []*Client { return e.clients }

// SetCalm says whether the faults are over. Only then can endless redelivery be called a livelock.
func (e *Env) SetCalm(calm bool) {
	e.calm = calm
	e.era++
	e.advance()
}

// advance notes that some message has got further.
func (e *Env) advance() {
	if e.progress, e.advancedAt = e.progress+1, e.now(); len(e.dozing) > 0 {
		e.wakeScalers()
	}
}

// pollDelay is like a client's retryDelay, for what it asks again and again while its connection is up.
func (e *Env) pollDelay(usual sim.Time) sim.Time {
	if e.calm {
		usual = max(usual, (e.now()-e.advancedAt)/100)
	}
	e.longestRetry = max(e.longestRetry, usual)
	return usual
}

// Progress returns a number that changes whenever a message gets any further.
func (e *Env) Progress() uint64 { return e.progress }

// LongestRetry returns the longest that any client has waited, or is waiting, to try something again.
func (e *Env) LongestRetry() sim.Time { return e.longestRetry }

// RecordLeftovers ends a history with what the producers have not finished, and what the consumers have set aside.
func (e *Env) RecordLeftovers() {
	for _, p := range e.producers {
		p.recordLeftovers()
	}
	for _, g := range e.groups {
		g.recordLeftovers()
	}
}

func (e *Env) now() sim.Time { return e.Network.Kernel().Now() }

func (e *Env) sourceOf(id history.MessageID) *source {
	return e.producers[sort.Search(len(e.producers), func(i int) bool { return e.producers[i].source.first > id })-1].source
}

func (e *Env) newID() uint32 {
	e.extraIDs++
	return e.messages + e.extraIDs
}

func (e *Env) newBatch(items []history.MessageID) history.MessageID {
	if e.batches == nil {
		e.batches, e.batchIDs = map[history.MessageID][]history.MessageID{}, map[uint32]uint32{}
	}
	id := history.MessageID(e.newID())
	e.batches[id] = items
	return id
}

// idInBatch returns the message-id of one of a batch's messages, which is fresh whenever the batch's is.
func (e *Env) idInBatch(batch *amqp.Message, index int) uint32 {
	items := e.batches[batch.Business]
	if batch.ID == uint32(batch.Business) {
		return uint32(items[index])
	}
	if e.batchIDs[batch.ID] == 0 {
		e.batchIDs[batch.ID] = e.newID()
		e.extraIDs += uint32(len(items) - 1)
	}
	return e.batchIDs[batch.ID] + uint32(index)
}

// itemsOf returns the messages in a batch, or any other message by itself, in the room given.
func (e *Env) itemsOf(id history.MessageID, room *[1]history.MessageID) []history.MessageID {
	if uint32(id) > e.messages {
		return e.batches[id]
	}
	room[0] = id
	return room[:]
}
