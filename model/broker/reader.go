package broker

import (
	"slices"
	"time"

	"github.com/warren/warren/model/amqp"
	"github.com/warren/warren/model/queue"
	"github.com/warren/warren/model/stream"
	"github.com/warren/warren/model/topology"
)

// reader is a consumer of a stream. It reads its own node's member, and the stream knows nothing of it.
type reader struct {
	channel *channel
	sub     *subscription
	next    uint64
	credit  int
	stopped bool
	filter  stream.Filter
}

func (ch *channel) consumeStream(q *topology.Queue, sub *subscription, arguments amqp.Table) *amqp.Error {
	s, name := sub.site, q.Describe("queue")
	switch {
	case sub.Prefetch == 0:
		return amqp.Errorf(amqp.PreconditionFailed, "consumer prefetch count is not set for stream %s", name)
	case sub.NoAck:
		return amqp.Errorf(amqp.NotImplemented, "automatic acknowledgement not supported by stream %s", name)
	case ch.limiter.Prefetch != 0:
		return errGlobalQos(q)
	case s.member == nil:
		return amqp.Errorf(amqp.PreconditionFailed, "stream %s does not have a running replica on the local node", name)
	}
	r := &reader{channel: ch, sub: sub, credit: sub.Prefetch, next: ch.node.startOffset(s.member.machine.Stream, arguments["x-stream-offset"])}
	r.filter = stream.NewFilter(arguments)
	sub.reader, s.readers = r, append(s.readers, r)
	ch.visit(s.id)
	ch.subscribed(sub)
	s.member.WantFlush()
	return nil
}

func (n *Node) startOffset(log *stream.Log, spec any) uint64 {
	switch spec := spec.(type) {
	case int64:
		return uint64(max(0, spec))
	case amqp.Timestamp:
		const century = 100 * 365 * 24 * 3600
		return log.Since(time.Duration(max(0, min(spec, n.cluster.config.Epoch+century)-n.cluster.config.Epoch)) * time.Second)
	}
	if age, isAge := topology.ParseAge(spec); isAge {
		return log.Since(n.now() - age)
	}
	switch spec {
	case "first":
		return log.First()
	case "last":
		return max(log.Next(), 1) - 1
	}
	return log.Next()
}

func (r *reader) read() {
	s := r.sub.site
	log := s.member.machine.Stream
	for r.next = max(r.next, log.First()); r.credit > 0 && r.next < log.Next(); r.next++ {
		if entry := &log.At(r.next).Entry; r.filter.Passes(s.node.cluster.contents.Get(entry.Content)) {
			r.credit--
			r.channel.deliver(&letter{queue: s.id, to: r.sub.Subscription, entry: *entry})
		}
	}
}

func (r *reader) settled(outcome queue.Outcome) *amqp.Error {
	if outcome != queue.Ack && r.sub.site.record.state == replicated && !r.channel.node.cluster.profile.StreamsTakeNacks {
		return amqp.Errorf(amqp.NotImplemented, "basic.nack and basic.reject not supported by stream queues")
	}
	if r.credit++; !r.stopped {
		r.read()
	}
	return nil
}

func (r *reader) stop() {
	s := r.sub.site
	r.stopped, s.readers = true, slices.DeleteFunc(s.readers, func(other *reader) bool { return other == r })
}
