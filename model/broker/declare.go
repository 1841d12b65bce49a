package broker

import (
	"github.com/warren/warren/model/amqp"
	"github.com/warren/warren/model/topology"
)

// declare carries out the methods of the exchange and queue classes.
func (ch *channel) declare(frame amqp.Frame) *amqp.Error {
	args, flags := frame.Args, frame.Flags
	switch frame.Method {
	case amqp.ExchangeDeclare:
		return ch.declareExchange(args, flags)
	case amqp.ExchangeDelete:
		name := ch.name(args.Exchange)
		ch.editTopology(func(t *topology.Topology) *amqp.Error { return t.DeleteExchange(name, flags.Has(amqp.IfUnused)) })
	case amqp.QueueBind, amqp.ExchangeBind:
		return ch.bind(ch.binding(frame))
	case amqp.QueueUnbind, amqp.ExchangeUnbind:
		binding := ch.binding(frame)
		ch.editTopology(func(t *topology.Topology) *amqp.Error { return t.Unbind(binding) })
	case amqp.QueueDeclare:
		return ch.declareQueue(args, flags)
	case amqp.QueueDelete:
		return ch.deleteQueue(args.Queue, flags)
	case amqp.QueuePurge:
		return ch.callMaster(args.Queue, func(m *master, answer func(result)) {
			answer(result{messages: m.queue.Purge()})
		}, ch.finishWithCounts)
	default:
		return amqp.Errorf(amqp.CommandInvalid, "unexpected method on an open channel")
	}
	return nil
}

func (ch *channel) editTopology(edit func(*topology.Topology) *amqp.Error) {
	ch.busy = true
	ch.node.change(func(n *Node) *amqp.Error { return edit(n.editTopology()) },
		func(err *amqp.Error) { ch.finish(&amqp.Frame{Method: amqp.OK}, err) })
}

func (ch *channel) finishWithCounts(r result) {
	ch.finish(&amqp.Frame{Method: amqp.OK, Args: &amqp.Args{Messages: r.messages, Consumers: r.consumers}}, r.err)
}

func (ch *channel) declareExchange(args *amqp.Args, flags amqp.Flags) *amqp.Error {
	x := topology.Exchange{
		Name: ch.name(args.Exchange), Type: args.Type, Arguments: args.Arguments,
		Durable: flags.Has(amqp.Durable), Internal: flags.Has(amqp.Internal),
	}
	if !flags.Has(amqp.Passive) {
		ch.editTopology(func(t *topology.Topology) *amqp.Error { return t.DeclareExchange(x) })
		return nil
	}
	_, err := ch.node.topology.Exchange(x.Name)
	if err == nil {
		ch.sendOK()
	}
	return err
}

func (ch *channel) binding(frame amqp.Frame) topology.Binding {
	args := frame.Args
	b := topology.Binding{Source: ch.name(args.Exchange), Destination: args.Queue, RoutingKey: args.RoutingKey, Arguments: args.Arguments}
	if frame.Method == amqp.ExchangeBind || frame.Method == amqp.ExchangeUnbind {
		b.Destination, b.ToExchange = args.Destination, true
	}
	return b
}

func (ch *channel) bind(b topology.Binding) *amqp.Error {
	if q, _ := ch.node.topology.Queue(ch.name(b.Destination)); q != nil && !b.ToExchange {
		if s := ch.node.site(q.ID); s.isForgotten() {
			return (&call{site: s, name: q.Name}).refusal()
		}
	}
	ch.editTopology(func(t *topology.Topology) *amqp.Error { return t.Bind(b) })
	return nil
}

func (ch *channel) declareQueue(args *amqp.Args, flags amqp.Flags) *amqp.Error {
	report := func() *amqp.Error {
		return ch.callMaster(args.Queue, func(m *master, answer func(result)) { answer(m.counts()) }, ch.finishWithCounts)
	}
	if flags.Has(amqp.Passive) {
		return report()
	}
	name, home := ch.name(args.Queue), ch.node.id
	q := topology.Queue{Name: name, ID: ch.node.cluster.queueID(name), Durable: flags.Has(amqp.Durable), Arguments: args.Arguments}
	if q.Type() != "classic" {
		return amqp.Errorf(amqp.NotImplemented, "%s queues are not modelled", q.Type())
	}
	ch.busy = true
	ch.node.change(func(n *Node) *amqp.Error {
		if err := n.editTopology().DeclareQueue(q); err != nil {
			return err
		}
		if s := n.site(q.ID); s.record.state == nonexistent {
			s.create(home)
		}
		return nil
	}, func(err *amqp.Error) {
		if err == nil && !ch.closed {
			err = report()
		}
		if err != nil {
			ch.finish(nil, err)
		}
	})
	return nil
}

func (ch *channel) deleteQueue(queue string, flags amqp.Flags) *amqp.Error {
	name := ch.name(queue)
	if q, _ := ch.node.topology.Queue(name); q == nil {
		ch.busy = true
		ch.finishWithCounts(result{})
		return nil
	}
	return ch.callMaster(queue, func(m *master, answer func(result)) {
		r := m.counts()
		switch {
		case flags.Has(amqp.IfEmpty) && r.messages > 0:
			r.err = amqp.Errorf(amqp.PreconditionFailed, "%s not empty", name.Describe("queue"))
		case flags.Has(amqp.IfUnused) && r.consumers > 0:
			r.err = amqp.Errorf(amqp.PreconditionFailed, "%s in use", name.Describe("queue"))
		}
		answer(r)
	}, func(r result) {
		ch.node.change(func(n *Node) *amqp.Error {
			n.editTopology().DeleteQueue(name)
			n.site(n.cluster.queueID(name)).delete()
			return nil
		}, func(*amqp.Error) { ch.finishWithCounts(result{messages: r.messages}) })
	})
}
