package queue

import (
	"slices"
	"time"

	"github.com/warren/warren/model/amqp"
	"github.com/warren/warren/sim/deque"
	"github.com/warren/warren/sim/history"
)

// Channel is the address of a client's channel.
type Channel struct {
	ID   uint32
	Node history.NodeID
}

// Subscription says where deliveries go.
type Subscription struct {
	Channel Channel
	Tag     amqp.ConsumerTag
	NoAck   bool
}

type consumer struct {
	Subscription
	prefetch int // zero for no limit
	unacked  int
	blocked  bool // out of the rotation until it settles a delivery
}

// consumers take turns. As in RabbitMQ, a full one leaves the rotation only when its turn comes,
// and rejoins at the back.
type consumers struct {
	all      []*consumer // in order of subscription
	rotation deque.Deque[*consumer]
}

// Consume adds a consumer, which may hold prefetch unacknowledged deliveries, or any number if that is zero.
func (q *Queue) Consume(now time.Duration, to Subscription, prefetch int) {
	c := &consumer{Subscription: to, prefetch: prefetch}
	q.consumers.all = append(q.consumers.all, c)
	q.consumers.rotation.Push(c)
	q.Advance(now)
}

// Cancel removes a consumer. Its channel keeps what it has not acknowledged.
func (q *Queue) Cancel(now time.Duration, channel Channel, tag amqp.ConsumerTag) {
	q.consumers.remove(func(c *consumer) bool { return c.Channel == channel && c.Tag == tag })
	q.Advance(now)
}

// Consumers returns the number of consumers.
func (q *Queue) Consumers() int { return len(q.consumers.all) }

func (c *consumer) full() bool { return c.prefetch != 0 && c.unacked >= c.prefetch }

// next returns the consumer whose turn it is, or nil if none has room.
func (cs *consumers) next(singleActive bool) *consumer {
	if singleActive {
		if len(cs.all) == 0 || cs.all[0].full() {
			return nil
		}
		return cs.all[0]
	}
	for cs.rotation.Len() > 0 {
		c := cs.rotation.Pop()
		if c.blocked = c.full(); !c.blocked {
			cs.rotation.Push(c)
			return c
		}
	}
	return nil
}

func (cs *consumers) credit(c *consumer) {
	c.unacked--
	if c.blocked {
		c.blocked = false
		cs.rotation.Push(c)
	}
}

func (cs *consumers) remove(matches func(*consumer) bool) {
	cs.rotation.DeleteFunc(func(c **consumer) bool { return matches(*c) })
	cs.all = slices.DeleteFunc(cs.all, func(c *consumer) bool {
		c.blocked = c.blocked && !matches(c) // or a late ack would bring it back
		return matches(c)
	})
}
