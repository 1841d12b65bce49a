package queue

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	"github.com/warren/warren/sim/deque"
	"github.com/warren/warren/sim/history"
)

// Receipt identifies a delivery when its channel settles it.
type Receipt struct {
	Seq    uint64
	Number uint32 // counts a queue's deliveries, and wraps round
	slot   uint32 // where to look first
}

// Outcome is how a consumer settles a delivery.
type Outcome uint8

// The outcomes.
const (
	Ack     Outcome = iota
	Requeue         // basic.nack or basic.recover
	Reject          // basic.nack or basic.reject, without requeue
	Fail            // basic.reject with requeue
	AutoAck         // by the channel itself
	TimeOut         // likewise
)

// Requeues reports whether the outcome puts a message back.
func (o Outcome) Requeues() bool { return o == Requeue || o == Fail || o == TimeOut }

// unacked is the deliveries that channels hold, in reusable slots.
type unacked struct {
	slots     deque.Deque[slot] // only ever grows
	free      []uint32
	bytes     int64
	polled    int // how many were fetched by basic.get
	delivered uint32

	// A receipt from an earlier master has the right Seq but the wrong slot, so entries that
	// this one inherited are also indexed by Seq.
	inheritedBelow uint64
	inherited      map[uint64]uint32
}

type slot struct {
	entry   Entry
	channel Channel
	by      *consumer
	getTag  uint64 // its delivery tag, if no consumer has it
	number  uint32
	used    bool
}

// Settle ends a delivery, unless the channel does not hold it. It reports whether Advance must follow at once,
// even within a run.
func (q *Queue) Settle(channel Channel, receipt Receipt, outcome Outcome) bool {
	index, found := q.unacked.find(receipt)
	if !found || q.unacked.slot(index).channel != channel {
		return false
	}
	quorum := q.rules.Quorum
	switch {
	case outcome == Ack:
		q.observer.Removed(q.checkIn(index), history.Acked)
	case outcome == AutoAck:
		q.observer.Removed(q.checkIn(index), history.AutoAcked)
	case outcome == Reject:
		q.observer.Removed(q.checkIn(index), history.Rejected)
	case outcome == TimeOut:
		q.requeue(index, history.AckTimedOut, false)
	case quorum == nil:
		q.requeue(index, history.RequeuedAfterError, false)
	case quorum.RequeuesToBack && q.rules.DeliveryLimit == Unlimited && (outcome == Requeue || !quorum.NackIsFree):
		q.requeueAtBack(index)
		return true
	default:
		by := q.unacked.slot(index).by
		if !q.requeue(index, history.RequeuedAfterError, outcome == Fail || !quorum.NackIsFree) && quorum.LeaksCredit && by != nil {
			by.credit++
		}
	}
	return false
}

// Release removes the consumers of channels that are gone, and requeues what those held.
func (q *Queue) Release(now time.Duration, gone func(Channel) bool, why history.Cause) {
	active := q.active
	yielding := active != nil && active.yielding && gone(active.Channel)
	q.Dismiss(gone)
	if lastDropped := q.takeBack(gone, why, true); yielding && lastDropped {
		// RabbitMQ takes that for the consumer's giving way, and so keeps it for good, though its channel is gone.
		active.cancelled, active.credit = false, active.Prefetch
		q.consumers = append(q.consumers, active)
		q.elect()
	}
	q.Advance(now)
}

// takeBack reports whether the last of the deliveries went over the delivery limit.
func (q *Queue) takeBack(from func(Channel) bool, why history.Cause, counts bool) (lastDropped bool) {
	held := q.unacked.heldBy(from)
	slices.SortStableFunc(held, func(a, b uint32) int { return q.compareHolders(q.unacked.slot(a), q.unacked.slot(b)) })
	for _, index := range held {
		if entry := &q.unacked.slot(index).entry; q.rules.Quorum != nil {
			entry.Losses = max(entry.Losses, entry.Losses+1)
		}
		lastDropped = !q.requeue(index, why, counts)
	}
	return lastDropped
}

// compareHolders gives the order in which a quorum queue goes through a channel's consumers. To it,
// each basic.get is a consumer named after its delivery tag.
func (q *Queue) compareHolders(a, b *slot) int {
	name := func(s *slot) string {
		if s.by == nil {
			return strconv.FormatUint(s.getTag, 10)
		}
		return s.by.Name
	}
	switch quorum := q.rules.Quorum; {
	case quorum == nil:
		return cmp.Compare(a.entry.Seq, b.entry.Seq)
	case a.channel != b.channel:
		return cmp.Compare(a.channel.ID, b.channel.ID)
	case !quorum.RanksConsumers || a.by == nil && b.by == nil:
		return cmp.Compare(name(a), name(b))
	case a.by == nil:
		return 1
	case b.by == nil:
		return -1
	}
	return cmp.Compare(a.by.order, b.by.order)
}

// Redeliver tells the observer again, in order, of the deliveries that some channels hold.
func (q *Queue) Redeliver(to func(Channel) bool) {
	for _, index := range q.unacked.heldBy(to) {
		s := q.unacked.slot(index)
		subscription := Subscription{Channel: s.channel}
		if s.by != nil {
			subscription = s.by.Subscription
		}
		q.observer.Delivered(&s.entry, subscription, Receipt{s.entry.Seq, s.number, index})
	}
}

// requeue reports false if that takes the entry over the delivery limit, so that it is removed.
func (q *Queue) requeue(index uint32, cause history.Cause, counts bool) bool {
	entry := q.checkIn(index)
	entry.Redelivered = true
	if q.rules.Quorum == nil {
		q.ready.restore(entry)
		q.stalled, q.overlooked = false, false
	} else {
		if counts {
			entry.Returns++
		}
		if int64(entry.Returns) > q.rules.DeliveryLimit {
			q.observer.Removed(entry, history.DeliveryLimit)
			return false
		}
		q.ready.giveBack(entry)
	}
	q.observer.Requeued(entry, cause)
	return true
}

func (q *Queue) requeueAtBack(index uint32) {
	entry := q.checkIn(index)
	entry.Redelivered, entry.Seq, entry.Priority = true, q.nextSeq, q.rules.level(UsualPriority)
	q.nextSeq++
	if !q.rules.Quorum.NackIsFree {
		entry.Returns++
	}
	q.ready.push(entry)
	q.observer.Requeued(entry, history.RequeuedAfterError)
}

// checkIn frees a slot and returns its entry, which is good until the next delivery.
func (q *Queue) checkIn(index uint32) *Entry {
	u := &q.unacked
	s := u.slot(index)
	if s.by != nil {
		q.settled(s.by)
	} else {
		u.polled--
	}
	u.bytes -= int64(s.entry.Size)
	if s.entry.Seq < u.inheritedBelow {
		delete(u.inherited, s.entry.Seq)
	}
	s.used = false
	u.free = append(u.free, index)
	return &s.entry
}

func (u *unacked) slot(index uint32) *slot { return u.slots.At(int(index)) }

func (u *unacked) len() int { return u.slots.Len() - len(u.free) }

// heldBy returns the slots of some channels, in order of delivery.
func (u *unacked) heldBy(holder func(Channel) bool) []uint32 {
	var held []uint32
	for i := range uint32(u.slots.Len()) {
		if s := u.slot(i); s.used && holder(s.channel) {
			held = append(held, i)
		}
	}
	slices.SortFunc(held, func(a, b uint32) int { return int(int32(u.slot(a).number - u.slot(b).number)) })
	return held
}

func (u *unacked) add(entry *Entry, channel Channel, by *consumer, getTag uint64) Receipt {
	index := uint32(u.slots.Len())
	if last := len(u.free) - 1; last >= 0 {
		index, u.free = u.free[last], u.free[:last]
	} else {
		u.slots.Grow()
	}
	s := u.slot(index)
	u.delivered++
	s.entry, s.channel, s.by, s.getTag, s.number, s.used = *entry, channel, by, getTag, u.delivered, true
	u.bytes += int64(entry.Size)
	if by == nil {
		u.polled++
	}
	if entry.Seq < u.inheritedBelow {
		if u.inherited == nil {
			u.inherited = map[uint64]uint32{}
		}
		u.inherited[entry.Seq] = index
	}
	return Receipt{entry.Seq, s.number, index}
}

func (u *unacked) find(receipt Receipt) (uint32, bool) {
	if receipt.Seq < u.inheritedBelow {
		index, found := u.inherited[receipt.Seq]
		return index, found
	}
	if int(receipt.slot) >= u.slots.Len() {
		return 0, false
	}
	s := u.slot(receipt.slot)
	return receipt.slot, s.used && s.entry.Seq == receipt.Seq && s.number == receipt.Number
}
