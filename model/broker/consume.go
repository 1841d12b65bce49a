package broker

import (
	"github.com/warren/warren/model/amqp"
	"github.com/warren/warren/model/queue"
	"github.com/warren/warren/model/replica"
	"github.com/warren/warren/model/topology"
	"github.com/warren/warren/sim"
	"github.com/warren/warren/sim/history"
)

// consuming is a channel's state as a consumer.
type consuming struct {
	prefetch      int
	limiter       queue.Limiter
	subscriptions numbered[*subscription] // by Tag
	named         map[string]*subscription
	lastConsumer  queue.Tag
	replies       *subscription // to direct replies

	lastTag     uint64
	deliveries  numbered[delivery] // unacknowledged, by tag
	settlements []settlement       // reused by each ack
	unwritten   []delivery         // auto-acks that wait for a Paced connection to catch up
	got         *amqp.Frame        // what a basic.get has fetched
	overdue     *sim.Timer
}

type subscription struct {
	queue.Consumer
	site             *site      // nil for direct replies
	args             *amqp.Args // of its deliveries
	cancelOnFailover bool
	cancelling       bool
	masterID         uint32 // the master, or the incarnation of a group, that knows of it; zero while there is none
	patience         *sim.Timer
	reader           *reader // of a stream
}

func (ch *channel) consume(args *amqp.Args, flags amqp.Flags) *amqp.Error {
	if _, err := ch.orLastQueue(args.Queue); err != nil {
		return err
	}
	name := args.ConsumerTag
	if name == "" {
		name = ch.node.cluster.newName("amq.ctag-")
	}
	if taken := ch.named[name]; taken != nil && taken != ch.replies {
		return amqp.Errorf(amqp.NotAllowed, "attempt to reuse consumer tag '%s'", name)
	}
	ch.lastConsumer++
	sub := &subscription{args: &amqp.Args{ConsumerTag: name}, Consumer: queue.Consumer{
		Subscription: queue.Subscription{Channel: ch.address, Tag: ch.lastConsumer, NoAck: flags.Has(amqp.NoAck)},
		Name:         name, Prefetch: ch.prefetch, Exclusive: flags.Has(amqp.Exclusive),
	}}
	ch.busy = true
	if args.Queue == amqp.DirectReplyTo {
		return ch.consumeReplies(sub)
	}
	q, err := ch.useQueue(args.Queue)
	if err != nil {
		return err
	}
	arguments, err := ch.node.topology.CheckConsumer(q, args.Arguments)
	if err != nil {
		return err
	}
	sub.site, sub.cancelOnFailover = ch.node.site(q.ID), arguments["x-cancel-on-ha-failover"] == true && q.Type() == topology.Classic
	sub.args.Queue = q.Name.Name
	sub.Priority, _ = arguments["x-priority"].(int64)
	switch {
	case q.Type() == topology.Stream:
		return ch.consumeStream(q, sub, arguments)
	case q.Type() == topology.Classic:
		ch.consumeClassic(q, sub)
	case ch.limiter.Prefetch != 0:
		return errGlobalQos(q)
	default:
		command := replica.Command{Kind: replica.Consume, From: sub.Subscription, Consumer: new(sub.Consumer)}
		ch.callGroup(q, &command, func(result) { ch.subscribed(sub) })
	}
	return nil
}

func errGlobalQos(q *topology.Queue) *amqp.Error {
	return amqp.Errorf(amqp.NotImplemented, "%s does not support global qos", q.Describe("queue"))
}

func (ch *channel) consumeClassic(q *topology.Queue, sub *subscription) {
	sub.Limiter = &ch.limiter
	asked := sub.Consumer
	ch.callMaster(q, func(m *master, answer func(result)) {
		if m.queue.Excludes(&asked) {
			answer(result{err: amqp.Errorf(amqp.AccessRefused, "%s in exclusive use", q.Describe("queue"))})
			return
		}
		answer(result{})
		m.queue.Consume(m.node.now(), asked)
	}, func(result) { ch.subscribed(sub) })
}

// subscribed answers a basic.consume.
func (ch *channel) subscribed(sub *subscription) {
	if sub.site != nil {
		sub.masterID = sub.site.record.master.id
		ch.watch(sub.site)
	}
	sub.patience = ch.node.newTimer(func() { ch.cancelByBroker(sub) })
	if ch.named == nil {
		ch.named = map[string]*subscription{}
	}
	*ch.subscriptions.add(uint64(sub.Tag)), ch.named[sub.Name] = sub, sub
	ch.finish(&amqp.Frame{Method: amqp.OK, Args: sub.args}, nil)
}

func (ch *channel) subscription(tag queue.Tag) *subscription {
	if sub := ch.subscriptions.find(uint64(tag)); sub != nil {
		return *sub
	}
	return nil
}

func (ch *channel) subscriptionsTo(s *site) (found []*subscription) {
	for _, sub := range ch.subscriptions.all() {
		if (*sub).site == s {
			found = append(found, *sub)
		}
	}
	return found
}

func (ch *channel) unsubscribe(sub *subscription) {
	sub.patience.Stop()
	ch.subscriptions.remove(uint64(sub.Tag))
	delete(ch.named, sub.Name)
	if sub == ch.replies {
		ch.replies = nil
	}
	if sub.reader != nil {
		sub.reader.stop()
	}
}

// cancel answers only after the queue has, so that no delivery follows the answer.
func (ch *channel) cancel(args *amqp.Args) {
	sub := ch.named[args.ConsumerTag]
	done := func(result) {
		if sub != nil {
			ch.unsubscribe(sub)
		}
		ch.finish(&amqp.Frame{Method: amqp.OK, Args: args}, nil)
	}
	ch.busy = true
	if sub == nil || sub.site == nil || sub.reader != nil || sub.site.record.state != live && sub.site.record.state != replicated {
		done(result{})
		return
	}
	q, _ := sub.site.declaration()
	to := sub.Subscription
	if sub.cancelling = true; q.Type() == topology.Quorum {
		ch.callGroup(q, &replica.Command{Kind: replica.Cancel, From: to}, done)
	} else {
		ch.callMaster(q, func(m *master, answer func(result)) {
			answer(result{})
			m.queue.Cancel(m.node.now(), to.Channel, to.Tag)
			m.deleteIfDeserted()
		}, done)
	}
	ch.call.gone = done
}

func (ch *channel) cancelByBroker(sub *subscription) {
	if !sub.cancelling {
		ch.unsubscribe(sub)
		ch.send(&amqp.Frame{Method: amqp.BasicCancel, Flags: amqp.NoWait, Args: sub.args}, amqp.MethodSize)
	}
}

func (ch *channel) masterNodeLost(node history.NodeID) {
	for _, sub := range ch.subscriptions.values() {
		if sub.cancelOnFailover && sub.site.record.master.node == node {
			ch.cancelByBroker(sub)
		}
	}
}

// followMaster subscribes again, unseen by the client, when a mirrored queue has a new master.
// Any other queue that loses its master cancels its consumers.
func (ch *channel) followMaster(s *site) {
	r := &s.record
	for _, sub := range ch.subscriptionsTo(s) {
		switch {
		case sub.cancelling || (r.state == live || r.state == replicated) && r.master.id == sub.masterID:
		case sub.cancelOnFailover || r.state != live && r.state != halted && r.state != orphaned:
			ch.cancelByBroker(sub)
		case r.state == live:
			sub.patience.Stop()
			sub.masterID = r.master.id
			asked := sub.Consumer
			s.tellMaster(func(m *master) { m.queue.Consume(m.node.now(), asked) })
		case !sub.patience.IsSet():
			sub.masterID = 0
			sub.patience.SetAfter(masterPatience)
		}
	}
}

func (ch *channel) get(name string, flags amqp.Flags) *amqp.Error {
	q, err := ch.useQueue(name)
	if err != nil {
		return err
	}
	to, tag := queue.Subscription{Channel: ch.address, NoAck: flags.Has(amqp.NoAck)}, ch.lastTag+1
	_, settings := ch.node.topology.QueueByID(q.ID)
	switch {
	case q.Type() == topology.Classic:
		ch.callMaster(q, func(m *master, answer func(result)) {
			m.queue.Get(m.node.now(), to, tag)
			answer(m.counts())
		}, ch.finishGet)
	case q.Type() == topology.Stream:
		return amqp.Errorf(amqp.NotImplemented, "basic.get not supported by stream queues %s", q.Describe("queue"))
	case settings.SingleActive:
		return amqp.Errorf(amqp.ResourceLocked, "cannot obtain access to locked %s. basic.get operations are not "+
			"supported by quorum queues with single active consumer", q.Describe("queue"))
	default:
		ch.callGroup(q, &replica.Command{Kind: replica.Get, From: to, Receipt: queue.Receipt{Seq: tag}}, ch.finishGet)
	}
	return nil
}

func (ch *channel) finishGet(r result) {
	reply := &amqp.Frame{Method: amqp.BasicGetEmpty}
	if ch.got != nil {
		reply, ch.got = ch.got, nil
		reply.Method, reply.Args = amqp.BasicGetOK, &amqp.Args{Queue: reply.Args.Queue, Messages: r.messages}
	}
	ch.finish(reply, nil)
}
