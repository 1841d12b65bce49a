package broker

import (
	"maps"
	"strconv"
	"time"

	"github.com/warren/warren/model/amqp"
	"github.com/warren/warren/model/queue"
	"github.com/warren/warren/sim"
	"github.com/warren/warren/sim/history"
)

// route is a content as the broker stores it, and the queues that it goes to.
type route struct {
	id      amqp.ContentID
	content *amqp.Content
	ttl     sim.Time
	queues  []history.QueueID
}

// routeCache is the route of the last content published, good while the topology stays as it was.
type routeCache struct {
	published amqp.ContentID
	stamp     uint32
	route
}

func (ch *channel) publish(frame *amqp.Frame) *amqp.Error {
	if cache := &ch.lastRoute; cache.published != frame.Message.Content || cache.stamp != ch.node.stamp {
		found, err := ch.route(frame.Message)
		if err != nil {
			return err
		}
		*cache = routeCache{frame.Message.Content, ch.node.stamp, found}
	}
	if tx := ch.transaction; tx != nil {
		tx.publishes = append(tx.publishes, heldPublish{frame.Message, frame.Flags, ch.lastRoute.route})
	} else {
		ch.dispatch(frame.Message, frame.Flags, &ch.lastRoute.route)
	}
	return nil
}

func (ch *channel) route(message amqp.Message) (route, *amqp.Error) {
	n := ch.node
	r := route{id: message.Content, content: n.cluster.contents.Get(message.Content)}
	x, err := n.topology.Exchange(ch.name(r.content.Exchange))
	if err != nil {
		ch.noteRefused(message, history.MissingExchange)
		return r, err
	}
	if x.Internal {
		return r, amqp.Errorf(amqp.AccessRefused, "cannot publish to internal %s", x.Describe("exchange"))
	}
	if r.ttl, err = r.content.TTL(); err != nil {
		return r, err
	}
	if stored := n.cluster.asStored(r.content, r.ttl); stored != r.content {
		r.id, r.content = n.cluster.contents.Add(stored), stored
	}
	r.queues = n.topology.Route(ch.connection.vhost, r.content).Queues
	return r, nil
}

// asStored returns a content with the changes that the broker makes on receipt, or the same one if there are none.
func (c *Cluster) asStored(published *amqp.Content, ttl sim.Time) *amqp.Content {
	stored := *published
	stored.ExtraKeys = published.HeaderKeys()
	if c.profile.NormalisesExpiration && ttl != amqp.Forever {
		stored.Expiration = strconv.FormatInt(int64(ttl/time.Millisecond), 10)
	}
	if len(stored.ExtraKeys) == 0 && stored.Expiration == published.Expiration {
		return published
	}
	stored.Headers = maps.Clone(published.Headers)
	delete(stored.Headers, "BCC")
	return &stored
}

// dispatch sends a message to its queues, and returns it if it must be routed and cannot be.
func (ch *channel) dispatch(message amqp.Message, flags amqp.Flags, r *route) {
	tracked := ch.confirms || ch.transaction != nil
	var state publishState
	if tracked {
		ch.published++
	}
	routed := false
	for _, id := range r.queues {
		s := ch.node.site(id)
		l := letter{to: queue.Subscription{Channel: ch.address}}
		if tracked && s.holders != 0 {
			l.ticket = ch.expectConfirm(s)
			state.queuesLeft++
		}
		s.offer(&l, message, r)
		if !s.isForgotten() {
			routed = true
			state.refused = state.refused || s.holders == 0
		}
	}
	if len(r.queues) == 0 {
		ch.noteRefused(message, history.Unroutable)
	}
	if !routed && flags.Has(amqp.Mandatory) {
		ch.send(&amqp.Frame{Method: amqp.BasicReturn, Message: message}, r.content.WireSize())
	}
	if tracked {
		*ch.unconfirmed.add(ch.published) = state
		if state.queuesLeft == 0 {
			ch.complete(ch.published, state.refused)
		}
	}
}

// isForgotten reports whether routing passes over this queue as if it did not exist.
func (s *site) isForgotten() bool {
	state := s.record.state
	return state == nonexistent || state == crashed && s.node.cluster.profile.ForgetsDownQueues
}

// offer fills in a publish and sends it to the queue's master and mirrors.
func (s *site) offer(l *letter, message amqp.Message, r *route) {
	n := s.node
	n.cluster.lastSerial++
	l.kind, l.queue, l.serial, l.version = publishLetter, s.id, n.cluster.lastSerial, s.record.version()
	l.entry = queue.Entry{
		Message: message, Deadline: r.ttl, Copy: history.CopyID(l.serial),
		Size: uint32(r.content.Size), Priority: r.content.Priority,
	}
	l.entry.Content = r.id
	if message.Branch == 0 {
		l.entry.Branch = s.id
	}
	if s.record.state != live {
		s.note(history.Refused, &l.entry, history.QueueUnavailable)
		return
	}
	declared, _ := s.declaration()
	l.entry.Persistent = r.content.Persistent && declared.Durable
	for node := range s.holders.all() {
		n.post(node, l)
	}
}

func (ch *channel) noteRefused(message amqp.Message, cause history.Cause) {
	event := ch.node.cluster.recorder.Add(history.Refused)
	event.Message, event.Branch, event.Node, event.Cause = message.Business, message.Branch, ch.node.id, cause
}
