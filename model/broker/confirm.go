package broker

import (
	"github.com/warren/warren/model/amqp"
	"github.com/warren/warren/model/trap"
	"github.com/warren/warren/sim/history"
)

// publishing is a channel's state as a publisher.
type publishing struct {
	lastRoute   routeCache
	forwarder   *forwarder // whose channel it is, if any
	stalledBy   int        // how many groups are too far behind with its commands
	confirms    bool
	published   uint64 // the number of the last publish since confirm.select or tx.select
	unconfirmed numbered[publishState]
	lastTicket  uint64
	waits       numbered[wait] // by ticket

	ackUpTo uint64 // acks that one frame can carry, not yet sent
	ackRun  int
}

type publishState struct {
	queuesLeft int32
	message    history.MessageID
	refused    bool
}

// wait is one publish's wait for the replicas of one queue.
type wait struct {
	publish  uint64
	queue    history.QueueID
	unheard  nodeSet
	accepted bool
}

func (ch *channel) selectConfirms() *amqp.Error {
	if ch.transaction != nil {
		return amqp.Errorf(amqp.PreconditionFailed, "cannot switch from tx to confirm mode")
	}
	ch.confirms = true
	ch.sendOK()
	return nil
}

func (ch *channel) expectConfirm(s *site) uint64 {
	ch.watch(s)
	ch.lastTicket++
	w := ch.waits.add(ch.lastTicket)
	if *w = (wait{publish: ch.published, queue: s.id, unheard: s.holders}); s.record.state == replicated {
		w.unheard = setOf(ch.node.id) // the session speaks for the group
	}
	return ch.lastTicket
}

func (ch *channel) confirmed(ticket uint64, from history.NodeID, v verdict) {
	ch.hearFrom(ticket, setOf(from), v)
}

// hearFrom takes replicas' answer. A queue has a message once every replica has answered or gone, and one said yes.
func (ch *channel) hearFrom(ticket uint64, nodes nodeSet, v verdict) {
	w := ch.waits.find(ticket)
	if w == nil || w.unheard&nodes == 0 {
		return
	}
	w.unheard &^= nodes
	w.accepted = v == accepted || w.accepted && v != refused
	if w.unheard != 0 && v != refused {
		return
	}
	number, state := w.publish, ch.unconfirmed.find(w.publish)
	state.refused = state.refused || !w.accepted
	ch.waits.remove(ticket)
	if state.queuesLeft--; state.queuesLeft == 0 {
		ch.complete(number, state)
	}
}

// stopWaitingFor gives up on replicas. As in RabbitMQ, a queue that is deleted has accepted everything.
func (ch *channel) stopWaitingFor(s *site, departed nodeSet) {
	v := absent
	if s.record.state == nonexistent && s.deletedFor != history.NodeLost {
		v = accepted
	}
	var tickets []uint64
	for ticket, w := range ch.waits.all() {
		if w.queue == s.id {
			tickets = append(tickets, ticket)
		}
	}
	for _, ticket := range tickets {
		if !ch.closed {
			ch.hearFrom(ticket, departed, v)
		}
	}
}

func (ch *channel) complete(number uint64, state *publishState) {
	oldest, refused := ch.unconfirmed.oldest() == number, state.refused
	if !refused && ch.connection != nil {
		ch.node.pass(trap.Stored, 0, state.message)
		ch.node.pass(trap.Confirmed, 0, state.message) // as it will be by the end of this step
	}
	ch.unconfirmed.remove(number)
	switch {
	case ch.forwarder != nil:
		ch.forwarder.answered(number, refused)
	case ch.transaction != nil:
		ch.transaction.refused = ch.transaction.refused || refused
		ch.finishCommit()
	case oldest && !refused:
		if ch.ackRun == 0 {
			ch.node.confirming = append(ch.node.confirming, ch)
		}
		ch.ackUpTo = number
		ch.ackRun++
	case refused:
		ch.sendConfirms()
		ch.send(&amqp.Frame{Method: amqp.BasicNack, Tag: number}, amqp.MethodSize)
	default:
		ch.sendConfirms()
		ch.send(&amqp.Frame{Method: amqp.BasicAck, Tag: number}, amqp.MethodSize)
	}
}

func (ch *channel) sendConfirms() {
	if ch.ackRun > 0 && !ch.closed {
		ch.send(&amqp.Frame{Method: amqp.BasicAck, Tag: ch.ackUpTo, Flags: amqp.Multiple.When(ch.ackRun > 1)}, amqp.MethodSize)
	}
	ch.ackRun = 0
}
