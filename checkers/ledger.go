package checkers

import (
	"cmp"
	"slices"
	"time"

	"github.com/warren/warren/sim/history"
)

// ledger holds the facts about each message that several checkers need.
type ledger struct {
	cast       *history.Cast
	messages   []message // by MessageID
	debts      []debt    // each message's lie together, in the order of its route
	groups     []group
	readers    map[history.QueueID][]int // the groups of each stream
	deliveries uint32
	counts     Counts
	succeeded  []int64

	isFirstEffect bool // whether the Applied event being read is its group's first for the message
	onFirstEffect func(effect *history.Event, latency time.Duration)
}

type message struct {
	due        time.Duration
	order      uint32 // its place among first sends, from 1; zero if never sent
	key        uint32
	route      uint32
	firstDebt  uint32
	producer   history.ClientID
	owed       bool
	failed     bool
	confirmed  bool
	rolledBack bool
}

// debt is one branch of one message.
type debt struct {
	lastDelivery uint32        // its place among all deliveries, from 1
	again        history.Cause // the latest reason for it to be delivered once more
	restored     history.Cause // why a new master has it
	copied       history.Cause // why it is about to be enqueued again, if not for a resend
	enqueued     bool
	applied      bool
	twice        bool // it has been published into its queue more than once
	cameBack     bool // since its last effect
}

type group struct {
	applied  history.MessageSet
	caughtUp bool
	newest   keyTable // the greatest order applied, for effects that overwrite
}

func newLedger(cast *history.Cast) *ledger {
	readers := map[history.QueueID][]int{}
	for i, g := range cast.Groups {
		if g.Stream {
			readers[g.Queue] = append(readers[g.Queue], i)
		}
	}
	return &ledger{
		readers:   readers,
		cast:      cast,
		messages:  make([]message, 1, cast.Messages+1), // a fresh page that is read before it is written faults twice
		debts:     make([]debt, 0, cast.Messages),
		groups:    make([]group, len(cast.Groups)),
		succeeded: make([]int64, len(cast.Clients)),
	}
}

func (l *ledger) observe(e *history.Event) {
	switch e.Kind {
	case history.Sent:
		l.open(e)
	case history.Owed:
		if m := l.message(e.Message); !m.owed {
			m.owed = true
			l.succeeded[e.Client]++
		}
	case history.Failed:
		if m := l.message(e.Message); !m.failed {
			if m.failed = true; !m.owed { // a database commit stands, whatever becomes of the publish
				l.counts.Failed++
			}
		}
	case history.RolledBack:
		l.message(e.Message).rolledBack = true
	case history.Applied:
		l.apply(e)
	case history.CaughtUp:
		l.groups[l.cast.Clients[e.Client].Group].caughtUp = true
	case history.Resent:
		first, route := l.debtsOf(e.Message)
		for i := range route {
			l.debts[first+i].again = history.PublisherResent
		}
	case history.Delayed:
		first, route := l.debtsOf(e.Message)
		for i := range route {
			l.debts[first+i].copied = e.Cause
		}
	case history.Removed:
		if e.Cause != history.Rejected && e.Cause != history.DeliveryLimit || e.Flags&history.DeadLettered == 0 {
			return
		}
		fallthrough
	case history.Enqueued, history.Delivered, history.Requeued, history.Restored:
		if i := l.debtIndex(e.Message, e.Branch); i >= 0 {
			l.follow(&l.debts[i], e)
		}
	}
}

func (l *ledger) open(e *history.Event) {
	m := l.message(e.Message)
	if m.order != 0 {
		return
	}
	l.counts.Sent++
	m.due, m.order, m.key, m.producer = e.Since, uint32(l.counts.Sent), e.Key, e.Client
	m.route, m.firstDebt = e.Value, uint32(len(l.debts))
	for range l.cast.Routes[m.route] {
		l.debts = append(l.debts, debt{})
	}
}

// follow notes why the next delivery of a debt would be a repeat, or late.
func (l *ledger) follow(d *debt, e *history.Event) {
	switch e.Kind {
	case history.Delivered:
		if d.lastDelivery != 0 && e.Flags&history.Retained != 0 && d.again != history.PublisherResent {
			d.again = history.StreamReread
		} else if d.lastDelivery != 0 && d.again == history.NoCause {
			d.again = d.restored // the old master delivered it after the new one took over
		}
		l.deliveries++
		d.lastDelivery = l.deliveries
	case history.Requeued:
		d.again, d.cameBack = e.Cause, true
	case history.Removed:
		d.again, d.cameBack = history.DeadLetterRetry, true
	case history.Restored:
		if d.restored = e.Cause; d.lastDelivery != 0 && e.Cause != history.LeaderElected { // an election redelivers nothing
			d.again, d.cameBack = e.Cause, true
		}
	case history.Enqueued:
		switch {
		case e.Flags&history.DeadLettered != 0:
			d.again = cmp.Or(d.again, history.DeadLetterRetry)
		case d.enqueued:
			d.again, d.twice = cmp.Or(d.copied, history.PublisherResent), true
		}
		d.enqueued = true
	}
}

func (l *ledger) apply(e *history.Event) {
	m, index := l.message(e.Message), l.cast.Clients[e.Client].Group
	if i := l.debtIndex(e.Message, l.cast.Groups[index].OwnOf(e.Branch)); i >= 0 && !l.debts[i].applied {
		l.debts[i].applied = true
		l.counts.Applied++
	}
	g := &l.groups[index]
	l.isFirstEffect = g.applied.Add(e.Message)
	if !l.isFirstEffect {
		return
	}
	if m.key != 0 && l.cast.Groups[index].Effect.Overwrites() {
		newest := g.newest.at(m)
		*newest = max(*newest, m.order)
	}
	if l.onFirstEffect != nil && m.order != 0 {
		l.onFirstEffect(e, e.At-m.due)
	}
}

// groupOf returns the group of an event's client, which must be a consumer.
func (l *ledger) groupOf(e *history.Event) *history.Group {
	return &l.cast.Groups[l.cast.Clients[e.Client].Group]
}

// eachReader visits the groups that a stream owes a copy which it holds, each with the debt of its share.
func (l *ledger) eachReader(held *history.Event, visit func(group, share int, applied bool)) {
	for _, i := range l.readers[held.Queue] {
		if share := l.debtIndex(held.Message, l.cast.Groups[i].ShareOf(held.Branch)); share >= 0 {
			visit(i, share, l.groups[i].applied.Has(held.Message))
		}
	}
}

// isSuperseded reports whether a group has applied a later value of a message's key, which it overwrites.
func (l *ledger) isSuperseded(group int, id history.MessageID) bool {
	m := l.message(id)
	return m.key != 0 && *l.groups[group].newest.at(m) > m.order
}

// wasRightToSkip does not take the consumer's word: the group must have applied the message,
// or a later value of a key that it overwrites.
func (l *ledger) wasRightToSkip(group int, id history.MessageID) bool {
	return l.groups[group].applied.Has(id) || l.isSuperseded(group, id)
}

func (l *ledger) message(id history.MessageID) *message {
	for int(id) >= len(l.messages) {
		l.messages = append(l.messages, message{})
	}
	return &l.messages[id]
}

// debtsOf returns a message's route, and the index of the debt for its first entry.
func (l *ledger) debtsOf(id history.MessageID) (int, history.Route) {
	if int(id) >= len(l.messages) || l.messages[id].order == 0 {
		return 0, nil
	}
	m := &l.messages[id]
	return int(m.firstDebt), l.cast.Routes[m.route]
}

// debtIndex returns the index of a message's debt on a branch, or -1 if it has none there.
func (l *ledger) debtIndex(id history.MessageID, branch history.QueueID) int {
	first, route := l.debtsOf(id)
	low, high := 0, len(route)
	for low < high {
		switch middle := (low + high) / 2; {
		case route[middle].Queue == branch:
			return first + middle
		case route[middle].Queue < branch:
			low = middle + 1
		default:
			high = middle
		}
	}
	return -1
}

// extend lengthens items with zero values until index is valid.
func extend[T any](items []T, index int) []T {
	if index < len(items) {
		return items
	}
	return slices.Grow(items, index+1-len(items))[:index+1]
}

// keyTable holds a number for each producer and key.
type keyTable struct {
	producers []history.ClientID // those met, in order; a group may meet few of many
	numbers   [][]uint32         // for each of them, by key
}

func (t *keyTable) at(m *message) *uint32 {
	i, met := slices.BinarySearch(t.producers, m.producer)
	if !met {
		t.producers, t.numbers = slices.Insert(t.producers, i, m.producer), slices.Insert(t.numbers, i, nil)
	}
	if int(m.key) >= len(t.numbers[i]) {
		t.numbers[i] = extend(t.numbers[i], int(m.key))
	}
	return &t.numbers[i][m.key]
}
