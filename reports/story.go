package reports

import (
	"fmt"
	"slices"
	"time"

	"github.com/warren/warren/checkers"
	"github.com/warren/warren/sim/history"
)

// StoryLine is one event of a failure, in words.
type StoryLine struct {
	At   string `json:"at"`
	Who  string `json:"who"`
	What string `json:"what"`

	Role  string `json:"role"`           // Who's: producer, node, consumer or store
	From  string `json:"from,omitempty"` // whose frame Who got
	To    string `json:"to,omitempty"`   // who got Who's
	Fault bool   `json:"fault,omitempty"`
}

// Narrator keeps the events that tell how the witnesses of some violations came to fail.
type Narrator struct {
	cast       *history.Cast
	violations []*Violation
	journeys   map[history.MessageID]*journey
	cluster    []numberedEvent // faults, and what they did to nodes and queues
	read       int
	shrunk     bool
}

type numberedEvent struct {
	history.Event
	number int
}

// journey is a message's events.
type journey []numberedEvent

// mostClusterEvents bounds what a client that reconnects for ever can make a narrator keep.
const mostClusterEvents = 100_000

// NewNarrator returns a narrator for violations whose first seed is the one about to be read. In a run that has
// been shrunk every fault matters, and is told.
func NewNarrator(cast *history.Cast, violations []*Violation, shrunk bool) *Narrator {
	n := &Narrator{cast: cast, shrunk: shrunk, violations: violations, journeys: map[history.MessageID]*journey{}}
	for _, v := range violations {
		n.journeys[v.witness.Message], n.journeys[v.witness.Other] = &journey{}, &journey{}
	}
	delete(n.journeys, 0)
	return n
}

// Read implements history.Reader.
func (n *Narrator) Read(events []history.Event) {
	for i := range events {
		n.read++
		switch e := &events[i]; {
		case e.Message == 0 || e.Kind == history.FaultBegan:
			if e.Cause != history.Declared && len(n.cluster) < mostClusterEvents {
				n.cluster = append(n.cluster, numberedEvent{Event: *e, number: n.read})
			}
		case n.journeys[e.Message] != nil:
			*n.journeys[e.Message] = append(*n.journeys[e.Message], numberedEvent{Event: *e, number: n.read})
		}
	}
}

// Tell gives each violation its story.
func (n *Narrator) Tell() {
	for _, v := range n.violations {
		v.Story = condense(n.cast, &v.witness, n.eventsOf(&v.witness))
	}
}

func (n *Narrator) eventsOf(witness *checkers.Violation) []numberedEvent {
	events := n.journeys[witness.Message].about(witness)
	if witness.Other != 0 && witness.Other != witness.Message {
		for _, e := range n.journeys[witness.Other].about(witness) {
			if e.Kind == history.Sent || e.Kind == history.Delivered || e.Kind == history.Applied {
				events = append(events, e)
			}
		}
	}
	queues, clients := map[history.QueueID]bool{witness.Queue: true}, map[history.ClientID]bool{witness.Client: true}
	var first, last time.Duration
	for i, e := range events {
		queues[e.Queue], clients[e.Client], last = true, true, max(last, e.At)
		if i == 0 {
			first = e.At
		}
	}
	// A message that vanishes in flight has no event of its own after the fault that took it.
	// Nor has one that a real client acknowledges first.
	ackedFirst := slices.ContainsFunc(events, func(e numberedEvent) bool { return e.Kind == history.Skipped && isEarlyAck(e.Cause) })
	if ackedFirst || len(events) > 0 && events[len(events)-1].Kind <= history.Failed {
		last += 5 * time.Second
	}
	for _, e := range n.cluster {
		if n.shrunk && e.Kind == history.FaultBegan || e.At <= last && n.bearsOn(&e.Event, queues, clients, first) {
			events = append(events, e)
		}
	}
	slices.SortFunc(events, func(a, b numberedEvent) int { return a.number - b.number })
	return events
}

// bearsOn reports whether an event of the cluster may have touched a message that was sent at a time.
func (n *Narrator) bearsOn(e *history.Event, queues map[history.QueueID]bool, clients map[history.ClientID]bool, sent time.Duration) bool {
	switch e.Kind {
	case history.FaultBegan, history.FaultEnded:
		return (e.Client == 0 || clients[e.Client]) && e.Flags&history.Outage == 0
	case history.Disconnected, history.Subscribed, history.Settled, history.Unsubscribed:
		return false
	case history.NodeChanged:
		return e.Cause == history.MinorityPaused || e.Cause == history.PartitionLoser ||
			e.Cause == history.AlarmRaised || e.Cause == history.AlarmCleared
	}
	return queues[e.Queue] && (e.At >= sent || e.Kind != history.MirrorSynced)
}

// about returns the events on the branches that pass through a violation's queue.
func (j *journey) about(witness *checkers.Violation) []numberedEvent {
	if j == nil {
		return nil
	}
	branches := map[history.QueueID]bool{0: true, witness.Queue: true}
	for _, e := range *j {
		if e.Queue == witness.Queue {
			branches[e.Branch], branches[e.Branch.Root()] = true, true
		}
	}
	return slices.DeleteFunc(slices.Clone(*j), func(e numberedEvent) bool {
		return !branches[e.Branch] || e.Kind == history.Owed && j.isConfirmedAt(e.number-1) ||
			e.Kind == history.Released && e.Cause == history.NoCause ||
			isDetail(&e.Event) && (e.Kind < history.StoreRead || witness.Cause != history.StoreInconsistent)
	})
}

func (j *journey) isConfirmedAt(number int) bool {
	i, found := slices.BinarySearchFunc(*j, number, func(e numberedEvent, number int) int { return e.number - number })
	return found && (*j)[i].Kind == history.Confirmed
}

func clockTime(at time.Duration) string {
	if at < time.Hour {
		return fmt.Sprintf("%d.%04ds", at/time.Second, at%time.Second/(100*time.Microsecond))
	}
	return at.Truncate(time.Millisecond).String()
}
