// Package queue is the one queue: order, priority, TTL, length limits and dispatch, as a state machine
// whose commands carry the time. It must know nothing of nodes, disks, exchanges or replication.
package queue

import (
	"cmp"
	"slices"
	"time"

	"github.com/warren/warren/model/amqp"
	"github.com/warren/warren/model/version"
	"github.com/warren/warren/sim/history"
)

// Entry is one copy of a message in a queue.
type Entry struct {
	amqp.Message
	Seq         uint64        // grows with each entry, and is never reused by a later master
	Deadline    time.Duration // when it expires; on a publish, its own TTL
	Copy        history.CopyID
	Size        uint32
	Returns     uint32 // a quorum queue's delivery count
	Losses      uint8  // how many of those returns came of losing its consumer, as far as it can count
	Priority    uint8
	Storage     Storage
	Redelivered bool
}

// Storage is a set of facts about how a classic queue keeps an entry.
type Storage uint8

// The facts.
const (
	Persistent Storage = 1 << iota
	PagedOut           // it has had to wait, under Rules.PagesOut
)

// Persistent reports whether the entry is meant to outlast a restart.
func (e *Entry) Persistent() bool { return e.Storage&Persistent != 0 }

// Observer is told what commands do. It must neither keep an entry nor command the queue meanwhile.
type Observer interface {
	Enqueued(entry *Entry)
	Delivered(entry *Entry, to Subscription, receipt Receipt)
	Requeued(entry *Entry, cause history.Cause)
	Removed(entry *Entry, cause history.Cause)
}

// Queue holds ready messages, consumers and unacknowledged deliveries.
type Queue struct {
	rules    Rules
	observer Observer
	nextSeq  uint64
	ready    ready
	unacked  unacked
	taken    Entry // the entry that has just left ready, kept here to stay off the heap

	consumers   []*consumer // in order of subscription
	cancelled   []*consumer // that still hold deliveries
	rotation    rotation
	active      *consumer // under SingleActive, which leaves the rotation empty
	handouts    []handout // empty between commands
	subscribed  uint64
	hadConsumer bool
	stalled     bool // by a cancel

	// A classic queue does not look at a message that takes the head by priority, until it would have anyway.
	overlooked bool
	nextLook   time.Duration

	inUse  bool
	usedAt time.Duration
}

// New returns a queue that holds entries, which are in order of Seq and all below firstSeq.
// Call Advance before anything else.
func New(now time.Duration, rules Rules, observer Observer, firstSeq uint64, entries []Entry) *Queue {
	q := &Queue{rules: rules, observer: observer, nextSeq: firstSeq, usedAt: now}
	q.ready.levels = make([]level, int(rules.level(255))+1)
	q.ready.twoToOne = rules.priorities() == version.TwoToOne
	q.unacked.inheritedBelow = firstSeq
	for i := range entries {
		q.ready.push(&entries[i])
	}
	return q
}

// Rules returns the rules in force.
func (q *Queue) Rules() *Rules { return &q.rules }

// SetRules applies a change of policy, which cannot touch priorities or single active consumer.
func (q *Queue) SetRules(now time.Duration, rules Rules) {
	q.rules, q.usedAt, q.overlooked = rules, now, false
	q.Advance(now)
}

// Publish offers an entry, filling in its Seq and Deadline, and reports whether the queue took it.
// A quorum queue always does: it is for channels to refuse publishes while it is over its limit.
func (q *Queue) Publish(now time.Duration, entry *Entry) bool {
	classic := q.rules.Quorum == nil
	if classic && q.rules.Overflow != DropHead && q.rules.exceeded(q.ready.count+1, q.ready.bytes+int64(entry.Size)) {
		return false
	}
	entry.Seq = q.nextSeq
	q.nextSeq++
	entry.Priority = q.rules.level(entry.Priority)
	if entry.Deadline = q.rules.lifetime(entry.Deadline); entry.Deadline != amqp.Forever {
		entry.Deadline += now
	}
	q.observer.Enqueued(entry)
	q.stalled = false // a real queue crashes here, if it has a backlog
	if classic && q.ready.count == 0 {
		// A waiting consumer gets it before any limit or TTL applies, even one of zero.
		if to := q.nextConsumer(); to != nil {
			q.deliver(entry, to)
			return true
		}
	}
	if classic && entry.Priority > 0 && q.ready.count > 0 && entry.Priority > q.ready.head().Priority {
		q.nextLook = q.NextExpiry()
		q.overlooked = true
	}
	if q.rules.PagesOut {
		entry.Storage |= PagedOut
	}
	q.ready.push(entry)
	q.Advance(now)
	return true
}

// Advance expires what is due at the head, feeds the consumers and applies the length limit: a classic queue
// before all that, and a quorum queue after. It must follow each run of Settle, and be called at NextExpiry.
func (q *Queue) Advance(now time.Duration) {
	if q.rules.Quorum == nil {
		q.dropHead()
	}
	for q.expire(now); q.ready.count > 0 && !q.stalled; q.expire(now) {
		to := q.nextConsumer()
		if to == nil {
			break
		}
		if q.rules.Quorum == nil {
			q.deliver(q.take(), to)
		} else {
			q.handouts = append(q.handouts, handout{*q.take(), to})
		}
	}
	if q.rules.Quorum != nil {
		q.deliverHandouts()
		q.dropHead()
	}
	if q.rules.Expires != 0 {
		q.watchUse(now)
	}
}

// NextExpiry returns when the head expires, or amqp.Forever. Entries behind it wait their turn.
func (q *Queue) NextExpiry() time.Duration {
	switch {
	case q.ready.count == 0:
		return amqp.Forever
	case q.overlooked:
		return q.nextLook
	}
	return q.ready.head().Deadline
}

// Get delivers the head, if there is one, to a channel that polls and will give it that delivery tag.
func (q *Queue) Get(now time.Duration, to Subscription, deliveryTag uint64) bool {
	q.Touch(now)
	if q.expire(now); q.ready.count == 0 {
		return false
	}
	if entry := q.take(); to.NoAck {
		q.deliverForGood(entry, to)
	} else {
		q.observer.Delivered(entry, to, q.unacked.add(entry, to.Channel, nil, deliveryTag))
	}
	if q.rules.Quorum == nil || to.NoAck {
		q.Advance(now)
	} else {
		q.watchUse(now) // what has expired behind it still counts as ready
	}
	return true
}

// Purge removes the ready entries and returns their number.
func (q *Queue) Purge() int {
	count := q.Ready()
	for q.ready.count > 0 {
		q.observer.Removed(q.take(), history.Purged)
	}
	q.ready.turn = 0
	return count
}

// Touch counts as a use of the queue, which puts off its expiry.
func (q *Queue) Touch(now time.Duration) { q.usedAt = now }

func (q *Queue) watchUse(now time.Duration) {
	wasInUse := q.inUse
	q.inUse = slices.ContainsFunc(q.consumers, func(c *consumer) bool { return !c.suspected }) ||
		q.rules.Quorum != nil && q.unacked.len() > 0
	if wasInUse {
		q.usedAt = now
	}
}

// ExpiresAt returns when the queue will have been unused for too long, or amqp.Forever.
func (q *Queue) ExpiresAt() time.Duration {
	if q.rules.Expires == 0 || q.inUse {
		return amqp.Forever
	}
	return q.usedAt + q.rules.Expires
}

// Fullness takes what else counts against the length limit. It reports whether the queue is over that,
// and whether it is down to four fifths of it.
func (q *Queue) Fullness(otherCount, otherBytes int64) (over, low bool) {
	count, bytes := q.ready.count+otherCount, q.ready.bytes+otherBytes
	return q.rules.exceeded(count, bytes), !q.rules.exceeded(count+(count+3)/4, bytes+(bytes+3)/4)
}

// Bytes returns the size of the ready entries, and of the unacknowledged.
func (q *Queue) Bytes() (ready, unacked int64) { return q.ready.bytes, q.unacked.bytes }

// Ready returns the number of entries that wait for a consumer.
func (q *Queue) Ready() int { return int(q.ready.count) }

// Len returns the number of entries, ready or unacknowledged.
func (q *Queue) Len() int { return q.Ready() + q.unacked.len() }

// NextSeq returns the Seq of the next entry.
func (q *Queue) NextSeq() uint64 { return q.nextSeq }

// Each visits every entry, in no particular order. It must neither keep nor change one.
func (q *Queue) Each(visit func(entry *Entry, unacked bool)) {
	for slot := range q.unacked.slots.All() {
		if slot.used {
			visit(&slot.entry, true)
		}
	}
	q.ready.each(func(entry *Entry) { visit(entry, false) })
}

// Entries returns a copy of every entry in order of Seq, with the unacknowledged marked as redelivered.
func (q *Queue) Entries() []Entry {
	entries := make([]Entry, 0, q.Len())
	q.Each(func(entry *Entry, unacked bool) {
		entries = append(entries, *entry)
		entries[len(entries)-1].Redelivered = entry.Redelivered || unacked
	})
	slices.SortFunc(entries, func(a, b Entry) int { return cmp.Compare(a.Seq, b.Seq) })
	return entries
}

func (q *Queue) dropHead() {
	for q.rules.Overflow == DropHead && q.rules.exceeded(q.ready.count, q.ready.bytes) {
		q.observer.Removed(q.take(), history.Overflow)
	}
}

func (q *Queue) expire(now time.Duration) {
	q.overlooked = q.overlooked && now < q.nextLook
	for q.NextExpiry() <= now {
		q.observer.Removed(q.take(), history.Expired)
	}
}

func (q *Queue) take() *Entry {
	q.ready.pop(&q.taken)
	q.overlooked = false
	return &q.taken
}

// deliver hands an entry to a consumer. Under auto-ack a quorum queue still waits, for the channel to settle it.
func (q *Queue) deliver(entry *Entry, to *consumer) {
	if to.NoAck && q.rules.Quorum == nil {
		to.credit++
		q.deliverForGood(entry, to.Subscription)
		return
	}
	to.held++
	q.observer.Delivered(entry, to.Subscription, q.unacked.add(entry, to.Channel, to, 0))
}

func (q *Queue) deliverForGood(entry *Entry, to Subscription) {
	q.unacked.delivered++
	q.observer.Delivered(entry, to, Receipt{Number: q.unacked.delivered})
	q.observer.Removed(entry, history.AutoAcked)
}
