// Package checkers judges a history against Warren's properties, as its events arrive and in memory
// proportional to its messages. It reads a history and must know nothing of the model that made it.
package checkers

import (
	"cmp"
	"slices"
	"time"

	"github.com/warren/warren/checkers/linear"
	"github.com/warren/warren/sim/history"
)

// Property is something that must hold of a run.
type Property string

// The properties.
const (
	NoLoss     Property = "no-loss"
	Idempotent Property = "idempotent"
	KeyOrder   Property = "key-order"
	NoPhantom  Property = "no-phantom"
	Drains     Property = "drains"
	Priority   Property = "priority"
	Deadline   Property = "deadline"
	Backlog    Property = "backlog"

	Linearizable Property = "linearizable"
)

// checker judges one property. It sees each event that it asks for after the ledger has.
type checker interface {
	observe(event *history.Event)
	conclude(findings *findings)
}

var properties = []struct {
	name     Property
	needsEnd bool // cannot be judged on a history that was cut short
	reads    []history.Kind
	causes   []history.Cause
	open     func(*ledger) checker // nil if the cast gives it nothing to judge
}{
	{NoLoss, true, noLossReads, noLossCauses, newNoLoss},
	{Idempotent, false, idempotentReads, repeatCauses, newIdempotent},
	{KeyOrder, false, keyOrderReads, keyOrderCauses, newKeyOrder},
	{NoPhantom, false, nil, noPhantomCauses, newNoPhantom},
	{Drains, true, drainsReads, drainsCauses, newDrains},
	{Priority, false, priorityReads, priorityCauses, newPriority},
	{Deadline, true, deadlineReads, deadlineCauses, newDeadline},
	{Backlog, false, backlogReads, backlogCauses, newBacklog},
	{Linearizable, true, linearizableReads, linearizableCauses, newLinearizable},
}

// Properties lists every property, in the order that reports use.
func Properties() []Property {
	var names []Property
	for _, p := range properties {
		names = append(names, p.name)
	}
	return names
}

// Causes lists the causes that a violation of the property can have.
func (p Property) Causes() []history.Cause {
	return slices.Clone(properties[slices.Index(Properties(), p)].causes)
}

// Violation is every breach of one property at one queue for one cause, with the first as its witness.
type Violation struct {
	Property Property
	Queue    history.QueueID // zero if no queue is involved
	Cause    history.Cause
	Message  history.MessageID
	Other    history.MessageID // the later message that overtook it or that it overwrote
	Client   history.ClientID  // whose effect or whose stuck publish it was
	Count    int64
	Extent   int64          // of the witness's breach of a bound: nanoseconds, or messages
	Detail   string         // what is wrong, in the words of a user's own property
	Drawing  *linear.Search // the witness's operations, if no order of them will do
}

// Counts says what became of the messages. Applied, Parked and Lost count once for each queue owed.
type Counts struct {
	Sent       int64 `json:"sent"`
	Failed     int64 `json:"failed"`
	Applied    int64 `json:"applied"`
	Parked     int64 `json:"parked"`
	Lost       int64 `json:"lost"`
	Duplicated int64 `json:"duplicated"`
	Reordered  int64 `json:"reordered"`
}

// Add sums another run's counts into these.
func (c *Counts) Add(other Counts) {
	c.Sent += other.Sent
	c.Failed += other.Failed
	c.Applied += other.Applied
	c.Parked += other.Parked
	c.Lost += other.Lost
	c.Duplicated += other.Duplicated
	c.Reordered += other.Reordered
}

// Judgement is what the checkers make of a history.
type Judgement struct {
	Violations []Violation
	Counts     Counts
	Succeeded  []int64 // owed messages, by the ClientID of their producer
	GaveUp     string  // why a property could not be decided, as words that follow "the run"
}

// Suite runs every checker over one history.
type Suite struct {
	ledger   *ledger
	checkers []checker
	readers  [history.KindCount][]checker
}

// NewSuite returns a suite for a history with that cast.
func NewSuite(cast *history.Cast) *Suite {
	s := &Suite{ledger: newLedger(cast)}
	for _, p := range properties {
		c := p.open(s.ledger)
		s.checkers = append(s.checkers, c)
		for _, kind := range p.reads {
			if c != nil {
				s.readers[kind] = append(s.readers[kind], c)
			}
		}
	}
	return s
}

// OnFirstEffect asks to be told whenever a group first applies a message, and how long after it was due.
func (s *Suite) OnFirstEffect(tell func(effect *history.Event, latency time.Duration)) {
	s.ledger.onFirstEffect = tell
}

// Read takes the next events.
func (s *Suite) Read(events []history.Event) {
	for i := range events {
		event := &events[i]
		s.ledger.observe(event)
		for _, c := range s.readers[event.Kind] {
			c.observe(event)
		}
	}
}

// Judge ends the history. If it is not complete, properties about its end are left unjudged.
func (s *Suite) Judge(complete bool) Judgement {
	var violations []Violation
	var gaveUp string
	for i, c := range s.checkers {
		if c != nil && (complete || !properties[i].needsEnd) {
			found := findings{property: properties[i].name, clientsOnly: s.ledger.cast.ClientsOnly}
			c.conclude(&found)
			slices.SortFunc(found.list, func(a, b Violation) int {
				return cmp.Or(cmp.Compare(a.Queue, b.Queue), cmp.Compare(a.Cause, b.Cause))
			})
			violations, gaveUp = append(violations, found.list...), cmp.Or(gaveUp, found.gaveUp)
		}
	}
	return Judgement{Violations: violations, Counts: s.ledger.counts, Succeeded: s.ledger.succeeded, GaveUp: gaveUp}
}

// findings gathers one property's breaches by queue and cause.
type findings struct {
	property    Property
	list        []Violation
	index       map[findingKey]int
	gaveUp      string
	clientsOnly bool
}

// byElimination are the causes that stand when no event of the broker gives another.
var byElimination = []history.Cause{history.PublishLost, history.NotRouted, history.RoutedTwice, history.ConcurrentWorkers}

type findingKey struct {
	queue history.QueueID
	cause history.Cause
}

// add counts a breach, or v.Count of them if that is set.
func (f *findings) add(v Violation) {
	if v.Property, v.Count = f.property, max(v.Count, 1); f.clientsOnly && slices.Contains(byElimination, v.Cause) {
		v.Cause = history.NoCause
	}
	key := findingKey{v.Queue, v.Cause}
	if i, seen := f.index[key]; seen {
		f.list[i].Count += v.Count
		return
	}
	if f.index == nil {
		f.index = map[findingKey]int{}
	}
	f.index[key] = len(f.list)
	f.list = append(f.list, v)
}

func (f *findings) has(v Violation) bool {
	_, seen := f.index[findingKey{v.Queue, v.Cause}]
	return seen
}

func (f *findings) addAll(other *findings) {
	for _, v := range other.list {
		f.add(v)
	}
}
