package queue

import (
	"slices"
	"time"

	"github.com/warren/warren/sim/history"
)

// Channel is the address of a client's channel.
type Channel struct {
	ID   uint32
	Node history.NodeID
	Life uint16 // of its node
}

// Tag numbers a consumer on its channel, from 1. Zero stands for basic.get.
type Tag uint32

// Subscription says where deliveries go.
type Subscription struct {
	Channel Channel
	Tag     Tag
	NoAck   bool
}

// Consumer is what a basic.consume asks for.
type Consumer struct {
	Subscription
	Name      string
	Prefetch  int // zero for no limit
	Priority  int64
	Exclusive bool
	Limiter   *Limiter // nil for none
}

type consumer struct {
	Consumer
	order  uint64 // of subscription
	exit   uint64 // when it last left the rotation
	credit int    // how many more it may be sent
	held   int

	cancelled bool // it stays for as long as it holds a delivery
	suspected bool // its node cannot be reached
	yielding  bool // the single active one, which gives way once it holds nothing
	inLine    bool // in the rotation, or waiting for its Limiter
}

const (
	endlessCredit = 1 << 30
	quorumCredit  = 2000
)

// Consume adds a consumer, which takes over what a cancelled one of the same name still holds.
func (q *Queue) Consume(now time.Duration, asked Consumer) {
	switch {
	case q.rules.Quorum != nil && asked.Prefetch == 0:
		asked.Prefetch = quorumCredit
	case q.rules.Quorum == nil && (asked.Prefetch == 0 || asked.NoAck):
		asked.Prefetch = endlessCredit
	}
	c := q.cancelledNamesake(&asked)
	if c == nil {
		c = &consumer{}
	}
	q.subscribed++
	*c = consumer{Consumer: asked, order: q.subscribed, credit: asked.Prefetch, held: c.held}
	if q.rules.Quorum != nil {
		c.credit = max(0, c.credit-c.held)
	}
	q.consumers, q.hadConsumer, q.stalled = append(q.consumers, c), true, false
	q.enlist(c)
	q.elect()
	q.Advance(now)
}

// Excludes reports whether a classic queue must refuse a consumer, because it or another is exclusive.
func (q *Queue) Excludes(asked *Consumer) bool {
	if q.rules.SingleActive {
		return asked.Exclusive
	}
	return len(q.consumers) > 0 && (asked.Exclusive || q.consumers[0].Exclusive)
}

func (q *Queue) cancelledNamesake(asked *Consumer) *consumer {
	i := slices.IndexFunc(q.cancelled, func(c *consumer) bool { return c.Channel == asked.Channel && c.Name == asked.Name })
	if i < 0 {
		return nil
	}
	c := q.cancelled[i]
	q.cancelled = slices.Delete(q.cancelled, i, i+1)
	return c
}

// Cancel removes a consumer. Its channel keeps what it has not acknowledged.
func (q *Queue) Cancel(now time.Duration, channel Channel, tag Tag) {
	active := q.active
	q.dismiss(func(c *consumer) bool { return c.Channel == channel && c.Tag == tag })
	q.stalled = q.stalled || q.rules.CancelStalls && q.active != active
	q.Advance(now)
}

// Dismiss removes the consumers of some channels. Release must follow.
func (q *Queue) Dismiss(gone func(Channel) bool) {
	before := len(q.consumers)
	q.dismiss(func(c *consumer) bool { return gone(c.Channel) })
	if len(q.consumers) < before {
		q.stalled, q.overlooked = false, false
	}
}

func (q *Queue) dismiss(matches func(*consumer) bool) {
	q.rotation.remove(matches)
	q.consumers = slices.DeleteFunc(q.consumers, func(c *consumer) bool {
		if c.cancelled = matches(c); c.cancelled && c.held > 0 {
			q.cancelled = append(q.cancelled, c)
		}
		return c.cancelled
	})
	q.elect()
}

// Consumers returns the number of consumers, as queue.declare reports it. A quorum queue leaves out those that
// wait to be the single active one, and counts whoever holds a delivery: cancelled consumers, and each basic.get.
func (q *Queue) Consumers() int {
	switch count := len(q.consumers); {
	case q.rules.Quorum == nil:
		return count
	case q.rules.SingleActive && q.active == nil:
		return len(q.cancelled)
	case q.rules.SingleActive:
		return 1 + len(q.cancelled)
	default:
		return count + len(q.cancelled) + q.unacked.polled
	}
}

// Deserted reports whether the queue has had a consumer and now has none.
func (q *Queue) Deserted() bool { return q.hadConsumer && len(q.consumers) == 0 }

// settled gives a consumer back the credit for one delivery.
func (q *Queue) settled(c *consumer) {
	c.held--
	if c.cancelled {
		if c.held == 0 {
			q.cancelled = slices.DeleteFunc(q.cancelled, func(other *consumer) bool { return other == c })
		}
		return
	}
	if c.credit++; q.rules.Quorum != nil && !q.rules.Quorum.LeaksCredit {
		c.credit = min(c.credit, c.Prefetch)
	}
	if !c.inLine {
		q.reinstate(c)
	}
	if c.yielding && c.held == 0 {
		c.yielding, q.active = false, nil
		q.elect()
	}
}

// Suspect takes back what the channels of an unreachable node hold, and sends them nothing until Trust.
func (q *Queue) Suspect(now time.Duration, node history.NodeID) {
	onNode := func(c *consumer) bool { return c.Channel.Node == node }
	q.rotation.remove(onNode)
	for _, c := range q.consumers {
		if onNode(c) {
			c.suspected, c.inLine = true, false
		}
	}
	q.takeBack(func(c Channel) bool { return c.Node == node }, history.ConsumerLost, !q.rules.Quorum.NackIsFree)
	q.elect()
	q.Advance(now)
}

// Trust undoes Suspect.
func (q *Queue) Trust(now time.Duration, node history.NodeID) {
	for _, c := range q.consumers {
		if c.suspected && c.Channel.Node == node {
			c.suspected = false
			q.enlist(c)
		}
	}
	q.elect()
	q.Advance(now)
}
