package broker

import (
	"time"

	"github.com/warren/warren/model/amqp"
	"github.com/warren/warren/model/queue"
	"github.com/warren/warren/model/replica"
	"github.com/warren/warren/model/topology"
	"github.com/warren/warren/sim"
)

// masterPatience is how long RabbitMQ retries on a queue with no master: 2,000 times, 30 ms apart.
const masterPatience = time.Minute

// statPatience is how long queue.declare waits for a group's counts before it reports none.
const statPatience = 250 * time.Millisecond

// call is a channel's request to a queue's master or leader. It follows the queue to a new one if need be.
type call struct {
	site     *site
	name     topology.Name
	work     func(m *master, answer func(result)) // nil for a group
	done     func(result)
	gone     func(result) // if set, is called in place of an error should the queue be deleted meanwhile
	consumer queue.Tag    // that a call to a group starts; a delivery to it is as good as an answer
	sentTo   uint32       // the master, or the incarnation of a group, that has it; zero while there is none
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
func (ch *channel) callMaster(q *topology.Queue, work func(*master, func(result)), done func(result)) {
	ch.beginCall(q, done).work = work
	ch.visit(q.ID)
	ch.pursueCall()
}

// callGroup does the same with a command for a quorum queue, which needs a majority.
func (ch *channel) callGroup(q *topology.Queue, command *replica.Command, done func(result)) {
	c := ch.beginCall(q, done)
	if c.sentTo = c.site.record.term; command.Kind == replica.Consume {
		c.consumer = command.From.Tag
	}
	c.patience.SetAfter(masterPatience)
	ch.session(c.site).enqueue(&pendingCommand{Command: *command, then: func(messages int) { ch.answerCall(c, result{messages: messages}) }})
}

// askLeader does the same for a group's counts, which need no majority. They wait only for this channel's own commands.
func (ch *channel) askLeader(q *topology.Queue, done func(result)) {
	c := ch.beginCall(q, done)
	c.sentTo, c.patience = c.site.record.term, ch.node.newTimer(func() { ch.answerCall(c, result{}) })
	c.patience.SetAfter(statPatience)
	if session := c.site.sessions[ch.address.ID]; session != nil && session.pending.Len() > 0 {
		session.enqueue(&pendingCommand{Command: replica.Command{Kind: replica.Wait}, then: func(int) { ch.askForCounts(c) }})
	} else {
		ch.askForCounts(c)
	}
}

func (ch *channel) askForCounts(c *call) {
	id, home := c.site.id, ch.node.id
	ch.node.post(c.site.leader.node, &letter{kind: groupErrand, errand: func(n *Node) {
		if m := n.site(id).member; m != nil && m.leader != nil {
			var r result
			r.messages, r.consumers = m.machine.Counts()
			n.post(home, &letter{kind: groupErrand, errand: func(*Node) { ch.answerCall(c, r) }})
		}
	}})
}

func (ch *channel) beginCall(q *topology.Queue, done func(result)) *call {
	ch.busy = true
	ch.call = &call{site: ch.node.site(q.ID), name: q.Name, done: done}
	ch.watch(ch.call.site)
	ch.call.patience = ch.node.newTimer(func() {
		ch.fail(amqp.Errorf(amqp.NotFound, "failed to perform operation on %s due to timeout", q.Describe("queue")))
	})
	return ch.call
}

// answerCall ends a call, unless it has ended already.
func (ch *channel) answerCall(c *call, r result) {
	if ch.call != c {
		return
	}
	if ch.endCall(); r.err != nil {
		ch.fail(r.err)
	} else {
		c.done(r)
	}
}

func (ch *channel) pursueCall() {
	c := ch.call
	switch r := &c.site.record; {
	case r.state == nonexistent && c.gone != nil:
		c.done = c.gone
		ch.answerCall(c, result{})
	case c.work == nil && (r.state != replicated || r.term != c.sentTo), c.work != nil && r.state == replicated:
		ch.fail(amqp.Errorf(amqp.NotFound, "no %s", c.name.Describe("queue")))
	case c.work == nil:
	case r.state == live:
		if c.patience.Stop(); c.sentTo != r.master.id {
			ch.sendCall(c, r.master.id)
		}
	case c.refusal() != nil:
		ch.fail(c.refusal())
	default:
		if c.sentTo = 0; !c.patience.IsSet() {
			c.patience.SetAfter(masterPatience)
		}
	}
}

func (ch *channel) sendCall(c *call, masterID uint32) {
	c.sentTo = masterID
	home, work := ch.node.id, c.work
	c.site.tellMaster(func(m *master) {
		work(m, func(r result) {
			m.node.tell(home, func(*Node) {
				if c.sentTo == masterID {
					ch.answerCall(c, r)
				}
			})
		})
	})
}

// refusal returns the error for a queue with no master, or nil if RabbitMQ would wait for one.
func (c *call) refusal() *amqp.Error {
	s, name := c.site, c.name.Describe("queue")
	switch state := s.record.state; {
	case state == nonexistent:
		return amqp.Errorf(amqp.NotFound, "no %s", name)
	case s.record.term == 0: // its home node is only now starting it
		return nil
	case s.isForgotten():
		return amqp.Errorf(amqp.NotFound, "home node 'rabbit@%s' of durable %s is down or inaccessible", s.record.master.node, name)
	case state == shutDown:
		return amqp.Errorf(amqp.NotFound, "%s process is stopped by supervisor", name)
	}
	return nil
}

func (ch *channel) endCall() {
	if ch.call != nil {
		ch.call.patience.Stop()
		ch.call = nil
	}
}
