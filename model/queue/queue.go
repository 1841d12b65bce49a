// Package queue is the one queue: order, priority, TTL, length limits and dispatch, as a state machine
// whose commands carry the time. It must know nothing of nodes, disks, exchanges or replication.
package queue

import (
	"cmp"
	"slices"
	"time"

	"github.com/warren/warren/model/amqp"
	"github.com/warren/warren/sim/history"
)

// Overflow is what a full queue does with a publish.
type Overflow uint8

// The values of x-overflow.
const (
	DropHead Overflow = iota
	RejectPublish
	RejectPublishDLX
)

// Unlimited is the value of a length limit that is not set.
const Unlimited int64 = 1 << 62

// Rules are a queue's arguments and policy, resolved.
type Rules struct {
	TTL          time.Duration
	MaxLength    int64
	MaxBytes     int64
	Overflow     Overflow
	MaxPriority  uint8
	SingleActive bool
}

// DefaultRules are those of a queue with no arguments and no policy.
var DefaultRules = Rules{TTL: amqp.Forever, MaxLength: Unlimited, MaxBytes: Unlimited}

// Entry is one copy of a message in a queue.
type Entry struct {
	amqp.Message
	Seq         uint64        // grows with each entry, and is never reused by a later master
	Deadline    time.Duration // when it expires; on a publish, its own TTL
	Copy        history.CopyID
	Size        uint32
	Priority    uint8
	Persistent  bool
	Redelivered bool
}

// Observer is told what commands do. It must neither keep an entry nor command the queue meanwhile.
type Observer interface {
	Enqueued(entry *Entry)
	Delivered(entry *Entry, to Subscription, receipt Receipt)
	Requeued(entry *Entry, cause history.Cause)
	Removed(entry *Entry, cause history.Cause)
}

// Queue holds ready messages, consumers and unacknowledged deliveries.
type Queue struct {
	rules     Rules
	observer  Observer
	nextSeq   uint64
	ready     ready
	unacked   unacked
	consumers consumers
	taken     Entry // the entry that has just left ready, kept here to stay off the heap
}

// New returns a queue that holds entries, which are in order of Seq and all below firstSeq.
// Call Advance before anything else.
func New(rules Rules, observer Observer, firstSeq uint64, entries []Entry) *Queue {
	q := &Queue{rules: rules, observer: observer, nextSeq: firstSeq}
	q.ready.levels = make([]level, int(rules.MaxPriority)+1)
	q.unacked.inheritedBelow = firstSeq
	for i := range entries {
		q.ready.push(&entries[i])
	}
	return q
}

// SetRules applies a change of policy, which cannot touch priorities or single active consumer.
func (q *Queue) SetRules(now time.Duration, rules Rules) {
	q.rules = rules
	q.Advance(now)
}

// Publish offers an entry, filling in its Seq and Deadline, and reports whether the queue took it.
func (q *Queue) Publish(now time.Duration, entry *Entry) bool {
	if q.rules.Overflow != DropHead && q.exceeds(q.ready.count+1, q.ready.bytes+int64(entry.Size)) {
		return false
	}
	entry.Seq = q.nextSeq
	q.nextSeq++
	entry.Priority = min(entry.Priority, q.rules.MaxPriority)
	if entry.Deadline = min(entry.Deadline, q.rules.TTL); entry.Deadline != amqp.Forever {
		entry.Deadline += now
	}
	q.observer.Enqueued(entry)
	if q.ready.count == 0 {
		// A waiting consumer gets it before any limit or TTL applies, even one of zero.
		if to := q.consumers.next(q.rules.SingleActive); to != nil {
			q.deliver(entry, to.Subscription, to)
			return true
		}
	}
	q.ready.push(entry)
	q.Advance(now)
	return true
}

// Advance applies the length limit, expires what is due at the head and feeds the consumers.
// It must follow each run of Settle, and be called at NextExpiry.
func (q *Queue) Advance(now time.Duration) {
	for q.rules.Overflow == DropHead && q.exceeds(q.ready.count, q.ready.bytes) {
		q.observer.Removed(q.take(), history.Overflow)
	}
	for q.expire(now); q.ready.count > 0; q.expire(now) {
		to := q.consumers.next(q.rules.SingleActive)
		if to == nil {
			return
		}
		q.deliver(q.take(), to.Subscription, to)
	}
}

// NextExpiry returns when the head expires, or amqp.Forever. Entries behind it wait their turn.
func (q *Queue) NextExpiry() time.Duration {
	if q.ready.count == 0 {
		return amqp.Forever
	}
	return q.ready.head().Deadline
}

// Get delivers the head, if there is one, to a channel that polls.
func (q *Queue) Get(now time.Duration, to Subscription) bool {
	if q.expire(now); q.ready.count == 0 {
		return false
	}
	q.deliver(q.take(), to, nil)
	q.Advance(now)
	return true
}

// Purge removes the ready entries and returns their number.
func (q *Queue) Purge() int {
	count := q.Ready()
	for q.ready.count > 0 {
		q.observer.Removed(q.take(), history.Purged)
	}
	return count
}

// Ready returns the number of entries that wait for a consumer.
func (q *Queue) Ready() int { return int(q.ready.count) }

// Len returns the number of entries, ready or unacknowledged.
func (q *Queue) Len() int { return q.Ready() + q.unacked.len() }

// NextSeq returns the Seq of the next entry.
func (q *Queue) NextSeq() uint64 { return q.nextSeq }

// Each visits every entry, in no particular order.
func (q *Queue) Each(visit func(entry *Entry, unacked bool)) {
	for i := range q.unacked.slots {
		if slot := &q.unacked.slots[i]; slot.used {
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

func (q *Queue) exceeds(count, bytes int64) bool {
	return count > q.rules.MaxLength || bytes > q.rules.MaxBytes
}

func (q *Queue) expire(now time.Duration) {
	for q.NextExpiry() <= now {
		q.observer.Removed(q.take(), history.Expired)
	}
}

func (q *Queue) take() *Entry {
	q.ready.pop(&q.taken)
	return &q.taken
}

// deliver hands an entry to a subscription; by is nil for a Get.
func (q *Queue) deliver(entry *Entry, to Subscription, by *consumer) {
	if to.NoAck {
		q.observer.Delivered(entry, to, Receipt{})
		q.observer.Removed(entry, history.AutoAcked)
		return
	}
	if by != nil {
		by.unacked++
	}
	q.observer.Delivered(entry, to, q.unacked.add(entry, to.Channel, by))
}
