package broker

import (
	"slices"
	"strings"

	"github.com/warren/warren/model/amqp"
	"github.com/warren/warren/model/replica"
	"github.com/warren/warren/model/topology"
	"github.com/warren/warren/sim/history"
)

// oneLine is what RabbitMQ does to a name that is declared, bound or deleted.
var oneLine = strings.NewReplacer("\n", "", "\r", "").Replace

// declare carries out the methods of the exchange and queue classes.
func (ch *channel) declare(frame amqp.Frame) *amqp.Error {
	args, flags := frame.Args, frame.Flags
	ch.busy = true
	switch frame.Method {
	case amqp.ExchangeDeclare:
		return ch.declareExchange(args, flags)
	case amqp.ExchangeDelete:
		name := ch.name(oneLine(args.Exchange))
		ch.editTopology(func(t *topology.Topology) *amqp.Error { return t.DeleteExchange(name, flags.Has(amqp.IfUnused)) })
		return nil
	case amqp.QueueBind, amqp.ExchangeBind, amqp.QueueUnbind, amqp.ExchangeUnbind:
		return ch.rebind(frame.Method, args)
	case amqp.QueueDeclare:
		return ch.declareQueue(args, flags)
	case amqp.QueueDelete:
		return ch.deleteQueue(oneLine(args.Queue), flags)
	case amqp.QueuePurge:
		return ch.purge(args.Queue)
	}
	return amqp.Errorf(amqp.CommandInvalid, "unimplemented method")
}

func (ch *channel) editTopology(edit func(*topology.Topology) *amqp.Error) {
	ch.node.change(func(n *Node) *amqp.Error { return edit(n.editTopology()) },
		func(err *amqp.Error) { ch.finish(&amqp.Frame{Method: amqp.OK}, err) })
}

func (ch *channel) finishWithCounts(r result) {
	ch.finish(&amqp.Frame{Method: amqp.OK, Args: &amqp.Args{Messages: r.messages}}, nil)
}

func (ch *channel) declareExchange(args *amqp.Args, flags amqp.Flags) *amqp.Error {
	x := topology.Exchange{
		Name: ch.name(oneLine(args.Exchange)), Type: args.Type, Arguments: args.Arguments,
		Durable: flags.Has(amqp.Durable), AutoDelete: flags.Has(amqp.AutoDelete), Internal: flags.Has(amqp.Internal),
	}
	switch _, missing := ch.node.topology.Exchange(x.Name); {
	case flags.Has(amqp.Passive) && x.Name.Name == "":
		return topology.ErrDefaultExchange
	case flags.Has(amqp.Passive):
		ch.finish(&amqp.Frame{Method: amqp.OK}, missing)
	case missing == nil:
		ch.finish(&amqp.Frame{Method: amqp.OK}, ch.node.topology.DeclareExchange(x)) // which only compares
	default:
		ch.editTopology(func(t *topology.Topology) *amqp.Error { return t.DeclareExchange(x) })
	}
	return nil
}

// rebind adds or removes a binding.
func (ch *channel) rebind(method amqp.Method, args *amqp.Args) *amqp.Error {
	b := topology.Binding{
		Source: ch.name(oneLine(args.Exchange)), Destination: oneLine(args.Destination), RoutingKey: args.RoutingKey,
		ToExchange: method == amqp.ExchangeBind || method == amqp.ExchangeUnbind, Arguments: args.Arguments,
	}
	binds := method == amqp.QueueBind || method == amqp.ExchangeBind
	if !b.ToExchange {
		name, err := ch.orLastQueue(args.Queue)
		if err != nil {
			return err
		}
		if b.Destination = oneLine(name); args.Queue == "" && b.RoutingKey == "" {
			b.RoutingKey = name
		}
		if err := ch.checkBoundQueue(&b, binds); err != nil {
			return err
		}
	}
	ch.editTopology(func(t *topology.Topology) *amqp.Error {
		if binds {
			return t.Bind(b)
		}
		return t.Unbind(b)
	})
	return nil
}

// checkBoundQueue refuses what only this node and connection can tell is wrong with a binding.
func (ch *channel) checkBoundQueue(b *topology.Binding, binds bool) *amqp.Error {
	t := ch.node.topology
	q, _ := t.Queue(ch.name(b.Destination))
	switch {
	case q == nil || binds && t.CheckBinding(b) != nil || !binds && !t.Binds(b):
		return nil
	case binds && ch.node.site(q.ID).isForgotten():
		return (&call{site: ch.node.site(q.ID), name: q.Name}).refusal()
	}
	return q.CheckAccess(ch.connection.id)
}

func (ch *channel) declareQueue(args *amqp.Args, flags amqp.Flags) *amqp.Error {
	n := ch.node
	q := topology.Queue{
		Name: ch.name(oneLine(args.Queue)), Arguments: args.Arguments,
		Durable: flags.Has(amqp.Durable), AutoDelete: flags.Has(amqp.AutoDelete),
	}
	switch {
	case strings.HasPrefix(q.Name.Name, amqp.DirectReplyTo):
		return ch.declareReplies(q.Name.Name)
	case flags.Has(amqp.Passive):
		return ch.report(q.Name)
	case q.Name.Name == "":
		q.Name.Name, q.ServerNamed = n.cluster.newName("amq.gen-"), true
	}
	if flags.Has(amqp.Exclusive) {
		q.Owner = ch.connection.id
	}
	switch exists, err := n.topology.CheckDeclaration(&q); {
	case err != nil:
		return err
	case exists:
		return ch.report(q.Name)
	}
	if c := ch.connection; q.Owner != 0 {
		c.exclusive = append(slices.DeleteFunc(c.exclusive, func(name topology.Name) bool {
			_, gone := n.topology.Queue(name)
			return gone != nil && len(n.changes) == 0
		}), q.Name)
	}
	q.ID = n.cluster.queueID(q.Name)
	n.change(n.creation(q), func(err *amqp.Error) {
		if err == nil && !ch.closed {
			err = ch.report(q.Name)
		}
		if err != nil {
			ch.finish(nil, err)
		}
	})
	return nil
}

// creation returns the edit that declares a queue whose home is this node.
func (n *Node) creation(q topology.Queue) func(*Node) *amqp.Error {
	home, available := n.id, n.members()
	var founding record
	return func(n *Node) *amqp.Error {
		if err := n.editTopology().DeclareQueue(q); err != nil {
			return err
		}
		switch s := n.site(q.ID); {
		case s.record.state != nonexistent:
		case q.Type() == topology.Classic:
			s.create(home)
		default:
			if founding.term == 0 {
				founding = s.newGroup(home, available)
			}
			s.found(founding, nil)
		}
		return nil
	}
}

// report answers a queue.declare.
func (ch *channel) report(name topology.Name) *amqp.Error {
	q, err := ch.node.topology.Queue(name)
	if err == nil {
		err = q.CheckAccess(ch.connection.id)
	}
	done := func(r result) { ch.declared(name.Name, r) }
	switch {
	case err != nil:
		return err
	case q.Type() == topology.Classic:
		ch.callMaster(q, func(m *master, answer func(result)) {
			m.queue.Touch(m.node.now())
			answer(m.counts())
		}, done)
	default:
		ch.askLeader(q, done)
	}
	return nil
}

func (ch *channel) declared(name string, r result) {
	ch.lastQueue = name
	ch.finish(&amqp.Frame{Method: amqp.OK, Args: &amqp.Args{Queue: name, Messages: r.messages, Consumers: r.consumers}}, nil)
}

func (ch *channel) purge(name string) *amqp.Error {
	switch q, err := ch.useQueue(name); {
	case err != nil:
		return err
	case q.Type() == topology.Stream:
		return amqp.Errorf(amqp.NotImplemented, "queue.purge not supported by stream queues %s", q.Describe("queue"))
	case q.Type() == topology.Quorum:
		ch.callGroup(q, &replica.Command{Kind: replica.Purge}, ch.finishWithCounts)
	default:
		ch.callMaster(q, func(m *master, answer func(result)) { answer(result{messages: m.queue.Purge()}) }, ch.finishWithCounts)
	}
	return nil
}

func (ch *channel) deleteQueue(name string, flags amqp.Flags) *amqp.Error {
	name, err := ch.orLastQueue(name)
	if err != nil {
		return err
	}
	q, err := ch.useQueue(name)
	remove := func(r result) {
		ch.node.change(removal(q.Name, history.Purged, nil), func(*amqp.Error) { ch.finishWithCounts(r) })
	}
	switch {
	case q == nil:
		ch.finishWithCounts(result{})
	case err != nil:
		return err
	case q.Type() == topology.Stream:
		remove(result{})
	case q.Type() == topology.Classic:
		ch.callMaster(q, func(m *master, answer func(result)) { answer(m.checkDeletion(q.Name, flags)) }, remove)
		if ch.call != nil {
			ch.call.gone = ch.finishWithCounts
		}
	case flags.Has(amqp.IfUnused | amqp.IfEmpty):
		return amqp.Errorf(amqp.NotImplemented, "cannot delete %s. queue.delete operations with if-unused or if-empty "+
			"flag set are not supported by quorum queues", q.Describe("queue"))
	default:
		ch.askLeader(q, remove)
	}
	return nil
}

func (m *master) checkDeletion(name topology.Name, flags amqp.Flags) result {
	r := m.counts()
	switch {
	case flags.Has(amqp.IfEmpty) && r.messages > 0:
		r.err = amqp.Errorf(amqp.PreconditionFailed, "%s not empty", name.Describe("queue"))
	case flags.Has(amqp.IfUnused) && r.consumers > 0:
		r.err = amqp.Errorf(amqp.PreconditionFailed, "%s in use", name.Describe("queue"))
	}
	return r
}
