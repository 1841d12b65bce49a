package broker

import (
	"time"

	"github.com/warren/warren/model/amqp"
	"github.com/warren/warren/model/topology"
	"github.com/warren/warren/sim"
)

// masterPatience is how long RabbitMQ retries on a queue with no master: 2,000 times, 30 ms apart.
const masterPatience = time.Minute

// call is a channel's request to a queue's master. It follows the queue to a new master if need be.
type call struct {
	site     *site
	name     topology.Name
	work     func(m *master, answer func(result))
	done     func(result)
	sentTo   uint32 // the master that has it; zero while there is none
	patience *sim.Timer
}

// result is a master's answer.
type result struct {
	messages  int
	consumers int
	err       *amqp.Error
}

func (m *master) counts() result {
	return result{messages: m.queue.Ready(), consumers: m.queue.Consumers()}
}

// callMaster keeps the channel busy until done, which must finish the method, gets the master's answer.
// The work runs on the master's node, and answers before it does anything that the client must see later.
func (ch *channel) callMaster(queue string, work func(*master, func(result)), done func(result)) *amqp.Error {
	q, err := ch.node.topology.Queue(ch.name(queue))
	if err != nil {
		return err
	}
	ch.busy = true
	ch.call = &call{site: ch.node.site(q.ID), name: q.Name, work: work, done: done}
	ch.call.patience = ch.node.newTimer(func() {
		ch.fail(amqp.Errorf(amqp.NotFound, "failed to perform operation on %s due to timeout", q.Describe("queue")))
	})
	ch.visit(q.ID)
	ch.pursueCall()
	return nil
}

func (ch *channel) pursueCall() {
	c := ch.call
	r := &c.site.record
	if r.state == live {
		c.patience.Stop()
		if c.sentTo != r.master.id {
			ch.sendCall(c, r.master.id)
		}
		return
	}
	c.sentTo = 0
	if err := c.refusal(); err != nil {
		ch.fail(err)
	} else if !c.patience.IsSet() {
		c.patience.SetAfter(masterPatience)
	}
}

func (ch *channel) sendCall(c *call, masterID uint32) {
	c.sentTo = masterID
	home, work := ch.node.id, c.work
	c.site.tellMaster(func(m *master) {
		work(m, func(r result) {
			m.node.tell(home, func(*Node) {
				if ch.call != c || c.sentTo != masterID {
					return
				}
				ch.endCall()
				if r.err != nil {
					ch.fail(r.err)
				} else {
					c.done(r)
				}
			})
		})
	})
}

// refusal returns the error for a queue with no master, or nil if RabbitMQ would wait for one.
func (c *call) refusal() *amqp.Error {
	s, queue := c.site, c.name.Describe("queue")
	switch state := s.record.state; {
	case state == nonexistent:
		return amqp.Errorf(amqp.NotFound, "no %s", queue)
	case s.record.term == 0: // its home node is only now starting it
		return nil
	case s.isForgotten():
		return amqp.Errorf(amqp.NotFound, "home node 'rabbit@%s' of durable %s is down or inaccessible", s.record.master.node, queue)
	case state == shutDown:
		return amqp.Errorf(amqp.NotFound, "%s process is stopped by supervisor", queue)
	}
	return nil
}

func (ch *channel) endCall() {
	if ch.call != nil {
		ch.call.patience.Stop()
		ch.call = nil
	}
}
