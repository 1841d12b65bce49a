package broker

import (
	"time"

	"github.com/warren/warren/model/amqp"
	"github.com/warren/warren/model/queue"
	"github.com/warren/warren/model/replica"
	"github.com/warren/warren/sim"
	"github.com/warren/warren/sim/history"
)

// ackCheckInterval is how often a channel looks at its oldest delivery.
const ackCheckInterval = time.Minute

// WaiveTimeouts stops enforcing consumer_timeout, so that a run which is known to go round for ever can end.
func (c *Cluster) WaiveTimeouts() { c.timeoutsWaived = true }

// ackTimeout returns how long a queue's deliveries may stay unacknowledged, or amqp.Forever.
func (n *Node) ackTimeout(id history.QueueID) sim.Time {
	_, settings := n.topology.QueueByID(id)
	switch usual := n.cluster.config.ConsumerTimeout; {
	case n.cluster.timeoutsWaived || n.cluster.profile.TimesOutQuorumOnly && (settings == nil || settings.Quorum == nil):
		return amqp.Forever
	case settings != nil && settings.ConsumerTimeout != nil:
		return *settings.ConsumerTimeout
	case usual == 0:
		return amqp.Forever
	default:
		return usual
	}
}

// watchAcks leaves a timer that is early as it is, which spares resetting it for every message.
func (ch *channel) watchAcks() {
	if ch.overdue == nil {
		ch.overdue = ch.node.newTimer(ch.checkAcks)
	}
	idle := ch.deliveries.len() == 0
	if ch.overdue.SetBackground(idle); idle || ch.overdue.IsSet() {
		return
	}
	shortest := amqp.Forever
	for _, id := range ch.visited {
		shortest = min(shortest, ch.node.ackTimeout(id))
	}
	if shortest == amqp.Forever { // the search would pass over every delivery, for every delivery
		return
	}
	if oldest := ch.oldestDelivery(); oldest != nil {
		ch.overdue.Set(max(oldest.at+shortest, ch.node.now()).Truncate(ackCheckInterval) + ackCheckInterval)
	}
}

// oldestDelivery passes over those that no timeout applies to.
func (ch *channel) oldestDelivery() *delivery {
	for _, d := range ch.deliveries.all() {
		if !d.settling && !d.timedOut && ch.node.ackTimeout(d.queue) != amqp.Forever {
			return d
		}
	}
	return nil
}

func (ch *channel) checkAcks() {
	oldest := ch.oldestDelivery()
	if oldest == nil {
		return
	}
	switch timeout := ch.node.ackTimeout(oldest.queue); {
	case ch.node.now()-oldest.at <= timeout:
	case ch.node.cluster.profile.TimesOutQuorumOnly && oldest.by != nil:
		ch.node.cluster.progress++
		ch.takeBackFrom(oldest.by)
	default:
		ch.node.cluster.progress++
		ch.request = 0
		ch.failFor(history.AckTimedOut, amqp.Errorf(amqp.PreconditionFailed,
			"delivery acknowledgement on channel %d timed out. Timeout value used: %d ms", ch.number, timeout.Milliseconds()))
		return
	}
	ch.watchAcks()
}

// takeBackFrom cancels a consumer of a quorum queue, and requeues what it holds.
func (ch *channel) takeBackFrom(sub *subscription) {
	if session := sub.site.sessions[ch.address.ID]; session != nil && ch.subscription(sub.Tag) != nil && !sub.cancelling {
		session.submit(&replica.Command{Kind: replica.Cancel, From: sub.Subscription}, 0)
		ch.cancelByBroker(sub)
	}
	for _, d := range ch.deliveries.all() {
		if d.by == sub && !d.timedOut {
			d.timedOut = true
			ch.tellQueue(d, queue.TimeOut, false)
		}
	}
}
