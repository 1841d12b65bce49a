package queue

import (
	"cmp"
	"slices"
	"time"

	"github.com/warren/warren/sim/history"
)

// Receipt identifies a delivery when its channel settles it.
type Receipt struct {
	Seq  uint64
	slot uint32 // where to look first
}

// Outcome is how a consumer settles a delivery.
type Outcome uint8

// The outcomes: basic.ack, and basic.nack or basic.reject with and without requeue.
const (
	Ack Outcome = iota
	Requeue
	Reject
)

// unacked is the deliveries that channels hold, in reusable slots.
type unacked struct {
	slots []slot
	free  []uint32

	// A receipt from an earlier master has the right Seq but the wrong slot, so entries that
	// this one inherited are also indexed by Seq.
	inheritedBelow uint64
	inherited      map[uint64]uint32
}

type slot struct {
	entry   Entry
	channel Channel
	by      *consumer
	used    bool
}

// Settle ends a delivery, unless the channel does not hold it.
func (q *Queue) Settle(channel Channel, receipt Receipt, outcome Outcome) {
	index, found := q.unacked.find(receipt)
	if !found || q.unacked.slots[index].channel != channel {
		return
	}
	switch outcome {
	case Ack:
		q.observer.Removed(q.checkIn(index), history.Acked)
	case Reject:
		q.observer.Removed(q.checkIn(index), history.Rejected)
	case Requeue:
		q.requeue(index, history.RequeuedAfterError)
	}
}

// Release removes the consumers of channels that are gone, and requeues what those held.
func (q *Queue) Release(now time.Duration, gone func(Channel) bool) {
	q.consumers.remove(func(c *consumer) bool { return gone(c.Channel) })
	slots := q.unacked.slots
	var held []uint32
	for i := range slots {
		if slots[i].used && gone(slots[i].channel) {
			held = append(held, uint32(i))
		}
	}
	slices.SortFunc(held, func(a, b uint32) int { return cmp.Compare(slots[a].entry.Seq, slots[b].entry.Seq) })
	for _, index := range held {
		q.requeue(index, history.ConsumerLost)
	}
	q.Advance(now)
}

func (q *Queue) requeue(index uint32, cause history.Cause) {
	entry := q.checkIn(index)
	entry.Redelivered = true
	q.ready.restore(entry)
	q.observer.Requeued(entry, cause)
}

// checkIn frees a slot and returns its entry, which is good until the next delivery.
func (q *Queue) checkIn(index uint32) *Entry {
	u := &q.unacked
	s := &u.slots[index]
	if s.by != nil {
		q.consumers.credit(s.by)
	}
	if s.entry.Seq < u.inheritedBelow {
		delete(u.inherited, s.entry.Seq)
	}
	s.used = false
	u.free = append(u.free, index)
	return &s.entry
}

func (u *unacked) len() int { return len(u.slots) - len(u.free) }

func (u *unacked) add(entry *Entry, channel Channel, by *consumer) Receipt {
	index := uint32(len(u.slots))
	if last := len(u.free) - 1; last >= 0 {
		index, u.free = u.free[last], u.free[:last]
	} else {
		u.slots = append(u.slots, slot{})
	}
	s := &u.slots[index]
	s.entry, s.channel, s.by, s.used = *entry, channel, by, true
	if entry.Seq < u.inheritedBelow {
		if u.inherited == nil {
			u.inherited = map[uint64]uint32{}
		}
		u.inherited[entry.Seq] = index
	}
	return Receipt{entry.Seq, index}
}

func (u *unacked) find(receipt Receipt) (uint32, bool) {
	if receipt.Seq < u.inheritedBelow {
		index, found := u.inherited[receipt.Seq]
		return index, found
	}
	i := receipt.slot
	return i, int(i) < len(u.slots) && u.slots[i].used && u.slots[i].entry.Seq == receipt.Seq
}
