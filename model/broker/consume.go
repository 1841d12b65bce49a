package broker

import (
	"slices"

	"github.com/warren/warren/model/amqp"
	"github.com/warren/warren/model/queue"
	"github.com/warren/warren/sim"
	"github.com/warren/warren/sim/history"
)

// consuming is a channel's state as a consumer.
type consuming struct {
	prefetch      int
	subscriptions []*subscription
	visited       []history.QueueID // every queue that may hold something of this channel's
	lastTag       uint64
	deliveries    numbered[delivery] // unacknowledged, by tag
	settlements   []settlement       // reused by each ack
	got           *amqp.Frame        // what a basic.get has fetched
}

type subscription struct {
	queue.Subscription
	site             *site
	prefetch         int
	cancelOnFailover bool
	masterID         uint32 // the master that knows of it; zero while there is none
	patience         *sim.Timer
}

func (ch *channel) consume(frame amqp.Frame) *amqp.Error {
	if ch.subscription(frame.Consumer) != nil {
		return amqp.Errorf(amqp.NotAllowed, "attempt to reuse consumer tag '%d'", frame.Consumer)
	}
	to := queue.Subscription{Channel: ch.address, Tag: frame.Consumer, NoAck: frame.Flags.Has(amqp.NoAck)}
	sub := &subscription{
		Subscription: to, prefetch: ch.prefetch, cancelOnFailover: frame.Args.Arguments["x-cancel-on-ha-failover"] == true,
	}
	prefetch := ch.prefetch
	return ch.callMaster(frame.Args.Queue, func(m *master, answer func(result)) {
		answer(result{})
		m.queue.Consume(m.node.now(), to, prefetch)
	}, func(result) {
		q, _ := ch.node.topology.Queue(ch.name(frame.Args.Queue))
		sub.site = ch.node.site(q.ID)
		sub.masterID = sub.site.record.master.id
		sub.patience = ch.node.newTimer(func() { ch.cancelByBroker(sub) })
		ch.subscriptions = append(ch.subscriptions, sub)
		ch.finish(&amqp.Frame{Method: amqp.OK}, nil)
	})
}

func (ch *channel) subscription(tag amqp.ConsumerTag) *subscription {
	if i := slices.IndexFunc(ch.subscriptions, func(sub *subscription) bool { return sub.Tag == tag }); i >= 0 {
		return ch.subscriptions[i]
	}
	return nil
}

func (ch *channel) unsubscribe(sub *subscription) {
	sub.patience.Stop()
	ch.subscriptions = slices.DeleteFunc(ch.subscriptions, func(other *subscription) bool { return other == sub })
}

// cancel answers only after the master has, so that no delivery follows the answer.
func (ch *channel) cancel(tag amqp.ConsumerTag) {
	sub := ch.subscription(tag)
	if sub != nil {
		ch.unsubscribe(sub)
	}
	if sub == nil || sub.site.record.state != live {
		ch.sendOK()
		return
	}
	q, _ := sub.site.declaration()
	address := ch.address
	_ = ch.callMaster(q.Name.Name, func(m *master, answer func(result)) { // the queue exists, being live
		answer(result{})
		m.queue.Cancel(m.node.now(), address, tag)
	}, func(result) { ch.finish(&amqp.Frame{Method: amqp.OK}, nil) })
}

func (ch *channel) cancelByBroker(sub *subscription) {
	ch.unsubscribe(sub)
	ch.send(&amqp.Frame{Method: amqp.BasicCancel, Consumer: sub.Tag}, amqp.MethodSize)
}

func (ch *channel) masterNodeLost(node history.NodeID) {
	for _, sub := range slices.Clone(ch.subscriptions) {
		if sub.cancelOnFailover && sub.site.record.master.node == node {
			ch.cancelByBroker(sub)
		}
	}
}

// followMaster subscribes again, unseen by the client, when a mirrored queue has a new master.
// Any other queue that loses its master cancels its consumers.
func (ch *channel) followMaster(s *site) {
	r := &s.record
	for _, sub := range slices.Clone(ch.subscriptions) {
		switch {
		case sub.site != s || r.state == live && r.master.id == sub.masterID:
		case sub.cancelOnFailover || r.state != live && r.state != halted && r.state != orphaned:
			ch.cancelByBroker(sub)
		case r.state == live:
			sub.patience.Stop()
			sub.masterID = r.master.id
			to, prefetch := sub.Subscription, sub.prefetch
			s.tellMaster(func(m *master) { m.queue.Consume(m.node.now(), to, prefetch) })
		case !sub.patience.IsSet():
			sub.masterID = 0
			sub.patience.SetAfter(masterPatience)
		}
	}
}

func (ch *channel) get(frame amqp.Frame) *amqp.Error {
	to := queue.Subscription{Channel: ch.address, NoAck: frame.Flags.Has(amqp.NoAck)}
	return ch.callMaster(frame.Args.Queue, func(m *master, answer func(result)) {
		m.queue.Get(m.node.now(), to)
		answer(m.counts())
	}, func(r result) {
		reply := &amqp.Frame{Method: amqp.BasicGetEmpty}
		if ch.got != nil {
			reply, ch.got = ch.got, nil
			reply.Method, reply.Args = amqp.BasicGetOK, &amqp.Args{Messages: r.messages}
		}
		ch.finish(reply, nil)
	})
}

func (ch *channel) deliver(l *letter) {
	ch.lastTag++
	event := ch.node.cluster.recorder.Add(history.Delivered)
	event.Message, event.Branch, event.Copy = l.entry.Business, l.entry.Branch, l.entry.Copy
	event.Queue, event.Node, event.Client = l.queue, ch.node.id, ch.connection.client
	frame := amqp.Frame{Method: amqp.BasicDeliver, Consumer: l.to.Tag, Tag: ch.lastTag, Message: l.entry.Message}
	if l.entry.Redelivered {
		frame.Flags, event.Flags = amqp.Redelivered, history.Redelivered
	}
	if l.to.NoAck {
		event.Flags |= history.AutoAck
	} else {
		*ch.deliveries.add(ch.lastTag) = delivery{queue: l.queue, receipt: l.receipt}
	}
	if l.to.Tag == 0 {
		got := frame
		ch.got = &got
		return
	}
	ch.send(&frame, amqp.MethodSize+int(l.entry.Size))
}
