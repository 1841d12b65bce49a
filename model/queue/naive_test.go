package queue_test

import (
	"cmp"
	"slices"
	"time"

	"github.com/warren/warren/model/queue"
	"github.com/warren/warren/sim/history"
)

// naive is a queue of plain slices that sorts and counts afresh at every step.
type naive struct {
	journal
	rules     queue.Rules
	nextSeq   uint64
	ready     []queue.Entry
	out       []naiveDelivery
	consumers []*naiveConsumer // in order of subscription
	turns     []*naiveConsumer
	timer     *time.Duration // the deadline of a head that a higher priority has displaced unseen
}

type naiveConsumer struct {
	queue.Subscription
	prefetch int
}

type naiveDelivery struct {
	entry   queue.Entry
	channel queue.Channel
	by      *naiveConsumer
}

func (n *naive) publish(now time.Duration, entry queue.Entry) bool {
	if n.rules.Overflow != queue.DropHead && n.overflows(append(slices.Clone(n.ready), entry)) {
		return false
	}
	entry.Seq, entry.Priority = n.nextSeq, min(entry.Priority, n.rules.MaxPriority)
	n.nextSeq++
	if entry.Deadline = min(entry.Deadline, n.rules.TTL); entry.Deadline < time.Hour {
		entry.Deadline += now
	}
	n.Enqueued(&entry)
	if len(n.ready) > 0 && entry.Priority > n.ready[0].Priority && n.timer == nil {
		n.timer = new(n.ready[0].Deadline)
	}
	if n.insert(entry); len(n.ready) > 1 || !n.feed() {
		n.advance(now)
	}
	return true
}

func (n *naive) insert(entry queue.Entry) {
	n.ready = append(n.ready, entry)
	slices.SortFunc(n.ready, func(a, b queue.Entry) int {
		return cmp.Or(cmp.Compare(b.Priority, a.Priority), cmp.Compare(a.Seq, b.Seq))
	})
}

func (n *naive) overflows(entries []queue.Entry) bool {
	var bytes int64
	for _, entry := range entries {
		bytes += int64(entry.Size)
	}
	return int64(len(entries)) > n.rules.MaxLength || bytes > n.rules.MaxBytes
}

func (n *naive) advance(now time.Duration) {
	for n.rules.Overflow == queue.DropHead && n.overflows(n.ready) {
		n.Removed(n.pop(), history.Overflow)
	}
	for n.expire(now); len(n.ready) > 0 && n.feed(); {
		n.expire(now)
	}
}

func (n *naive) expire(now time.Duration) {
	if n.timer != nil && *n.timer > now {
		return
	}
	for n.timer = nil; len(n.ready) > 0 && n.ready[0].Deadline <= now; {
		n.Removed(n.pop(), history.Expired)
	}
}

func (n *naive) pop() *queue.Entry {
	head := n.ready[0]
	n.ready, n.timer = n.ready[1:], nil
	return &head
}

func (n *naive) hasRoom(c *naiveConsumer) bool {
	held := slices.DeleteFunc(slices.Clone(n.out), func(d naiveDelivery) bool { return d.by != c })
	return c.prefetch == 0 || len(held) < c.prefetch
}

// feed gives the head to the next consumer with room. Those passed over lose their turn until they settle.
func (n *naive) feed() bool {
	if n.rules.SingleActive {
		n.turns = slices.Clone(n.consumers[:min(1, len(n.consumers))])
	}
	i := slices.IndexFunc(n.turns, n.hasRoom)
	if i < 0 {
		n.turns = nil
		return false
	}
	c := n.turns[i]
	n.turns = append(n.turns[i+1:], c)
	n.deliver(c.Subscription, c)
	return true
}

func (n *naive) deliver(to queue.Subscription, by *naiveConsumer) {
	entry := n.pop()
	if n.Delivered(entry, to, queue.Receipt{}); to.NoAck {
		n.Removed(entry, history.AutoAcked)
	} else {
		n.out = append(n.out, naiveDelivery{*entry, to.Channel, by})
	}
}

func (n *naive) get(now time.Duration, to queue.Subscription) bool {
	if n.expire(now); len(n.ready) == 0 {
		return false
	}
	n.deliver(to, nil)
	n.advance(now)
	return true
}

// settle ends the deliveries that match, oldest message first.
func (n *naive) settle(matches func(naiveDelivery) bool, cause history.Cause) {
	slices.SortFunc(n.out, func(a, b naiveDelivery) int { return cmp.Compare(a.entry.Seq, b.entry.Seq) })
	for _, d := range n.out {
		if !matches(d) {
			continue
		}
		if slices.Contains(n.consumers, d.by) && !slices.Contains(n.turns, d.by) {
			n.turns = append(n.turns, d.by)
		}
		if cause == history.Acked || cause == history.Rejected {
			n.Removed(&d.entry, cause)
			continue
		}
		d.entry.Redelivered, n.timer = true, nil
		n.insert(d.entry)
		n.Requeued(&d.entry, cause)
	}
	n.out = slices.DeleteFunc(n.out, matches)
}

func (n *naive) cancel(matches func(*naiveConsumer) bool) {
	n.consumers, n.turns = slices.DeleteFunc(n.consumers, matches), slices.DeleteFunc(n.turns, matches)
}

func (n *naive) entries() []queue.Entry {
	entries := slices.Clone(n.ready)
	for _, d := range n.out {
		d.entry.Redelivered = true
		entries = append(entries, d.entry)
	}
	slices.SortFunc(entries, func(a, b queue.Entry) int { return cmp.Compare(a.Seq, b.Seq) })
	return entries
}
