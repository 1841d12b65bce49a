package broker

import (
	"cmp"
	"slices"

	"github.com/warren/warren/model/amqp"
	"github.com/warren/warren/model/queue"
	"github.com/warren/warren/model/trap"
	"github.com/warren/warren/sim"
	"github.com/warren/warren/sim/history"
)

// delivery is what a channel remembers under a delivery tag.
type delivery struct {
	receipt  queue.Receipt
	at       sim.Time
	by       *subscription // nil for a basic.get
	queue    history.QueueID
	priority uint8 // in a classic queue
	settling bool  // in a transaction that has yet to commit
	timedOut bool  // and taken back, though the channel lives on
}

// deliver passes a queue's delivery on to the client.
func (ch *channel) deliver(l *letter) {
	s, sub := ch.node.sites[l.queue], ch.subscription(l.to.Tag)
	ch.lastTag++
	event := ch.node.cluster.recorder.Add(history.Delivered)
	event.Message, event.Branch, event.Copy = l.entry.Business, l.entry.Branch, l.entry.Copy
	event.Queue, event.Node, event.Client = l.queue, ch.node.id, ch.connection.client
	frame := amqp.Frame{Method: amqp.BasicDeliver, Tag: ch.lastTag, Message: l.entry.Message}
	if l.entry.Redelivered {
		frame.Flags, event.Flags = amqp.Redelivered, history.Redelivered
	}
	d := delivery{queue: l.queue, receipt: l.receipt, by: sub, at: event.At}
	if s.record.state != replicated {
		d.priority = l.entry.Priority
	}
	if l.to.NoAck {
		event.Flags |= history.AutoAck
	} else {
		*ch.deliveries.add(ch.lastTag) = d
		ch.watchAcks()
	}
	switch {
	case s.record.state != replicated:
	case sub != nil && sub.reader != nil:
		frame.Flags, frame.Position = amqp.FromStream, l.entry.Seq
		event.Flags |= history.Retained
	default:
		count := cmp.Or(l.entry.Returns, ch.node.cluster.contents.Get(l.entry.Content).Failures)
		if count > 0 {
			frame.Flags, event.Flags = amqp.Redelivered, event.Flags|history.Redelivered
		}
		if count > 0 || l.to.Tag == 0 && ch.node.cluster.profile.Quorum.CountsFirstGet {
			frame.Flags, frame.Position = frame.Flags|amqp.Counted, uint64(count)
		}
	}
	if frame.Flags |= amqp.NoAck.When(l.to.NoAck); l.to.Tag == 0 {
		if frame.Args = new(amqp.Args); s.record.state != nonexistent {
			q, _ := s.declaration()
			frame.Args.Queue = q.Name.Name
		}
		ch.got = new(frame)
		return
	}
	if sub != nil {
		frame.Args = sub.args
	}
	ch.send(&frame, amqp.MethodSize+int(l.entry.Size))
	ch.node.pass(trap.Delivered, l.queue, l.entry.Business)
	if s.record.state == replicated {
		ch.limiter.Unsent++
		if l.to.NoAck {
			ch.unwritten = append(ch.unwritten, d)
			ch.autoAck()
		}
	}
}

// autoAck settles what a quorum queue has sent under auto-ack, unless the client is behind with reading.
func (ch *channel) autoAck() {
	if ch.limiter.Window == 0 || ch.limiter.Unsent <= ch.limiter.Window {
		for i := range ch.unwritten {
			ch.tellQueue(&ch.unwritten[i], queue.AutoAck, false)
		}
		ch.unwritten = ch.unwritten[:0]
	}
}

func (ch *channel) written(deliveries int) {
	ch.limiter.Unsent = max(0, ch.limiter.Unsent-deliveries)
	ch.autoAck()
	ch.resumeQueues()
}

// setPrefetch carries out basic.qos. A prefetch for each consumer lifts the channel's.
func (ch *channel) setPrefetch(args *amqp.Args, flags amqp.Flags) *amqp.Error {
	switch {
	case args.PrefetchBytes != 0:
		return amqp.Errorf(amqp.NotImplemented, "prefetch_size!=0 (%d)", args.PrefetchBytes)
	case !flags.Has(amqp.Global) || ch.node.cluster.profile.IgnoresGlobalQos:
		ch.prefetch, ch.limiter.Prefetch = args.Prefetch, 0
	case ch.limiter.Prefetch == 0:
		if ch.limiter.Unacked = ch.deliveries.len(); ch.transaction != nil {
			ch.limiter.Unacked -= len(ch.transaction.settlements)
		}
		fallthrough
	default:
		ch.limiter.Prefetch = args.Prefetch
	}
	ch.sendOK()
	ch.resumeQueues()
	return nil
}

// resumeQueues tells the classic queues that the limiter has refused when it has room again.
func (ch *channel) resumeQueues() {
	if !ch.limiter.Refused || !ch.limiter.HasRoom() {
		return
	}
	ch.limiter.Refused = false
	ch.node.tell(ch.node.id, func(*Node) { ch.sendResumes() }) // RabbitMQ's limiter is a process, and so a step behind
}

func (ch *channel) sendResumes() {
	address := ch.address
	for _, id := range ch.visited {
		ch.node.site(id).tellMaster(func(m *master) { m.queue.Resume(m.node.now(), address) })
	}
	if len(ch.visited) > 1 { // so that each comes first in turn
		ch.visited = slices.Concat(ch.visited[1:], ch.visited[:1])
	}
}
