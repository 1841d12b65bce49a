package broker

import (
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/warren/warren/model/amqp"
	"github.com/warren/warren/model/queue"
	"github.com/warren/warren/model/topology"
	"github.com/warren/warren/model/trap"
	"github.com/warren/warren/sim"
	"github.com/warren/warren/sim/history"
)

// route is a content as the broker stores it, and where it goes.
type route struct {
	id      amqp.ContentID
	content *amqp.Content
	ttl     sim.Time
	queues  []history.QueueID
	delays  []delayedRoute
	replies []queue.Subscription
}

// routeCache is the route of the last content published, good while the topology stays as it was.
type routeCache struct {
	published amqp.ContentID
	stamp     uint32
	route
}

func (ch *channel) publish(frame *amqp.Frame) *amqp.Error {
	if frame.Flags.Has(amqp.Immediate) {
		return amqp.Errorf(amqp.NotImplemented, "immediate=true")
	}
	if cache := &ch.lastRoute; cache.published != frame.Message.Content || cache.stamp != ch.node.stamp {
		found, err := ch.route(frame.Message)
		if err != nil {
			return err
		}
		*cache = routeCache{frame.Message.Content, ch.node.stamp, found}
	}
	if ch.transaction != nil {
		ch.hold(frame, ch.lastRoute.route)
	} else {
		ch.dispatch(frame.Message, frame.Flags, &ch.lastRoute.route)
	}
	return nil
}

func (ch *channel) route(message amqp.Message) (route, *amqp.Error) {
	n := ch.node
	r := route{id: message.Content, content: n.cluster.contents.Get(message.Content)}
	if most := n.cluster.profile.MaxMessageSize; r.content.Size > most {
		return r, amqp.Errorf(amqp.PreconditionFailed, "message size %d is larger than configured max size %d", r.content.Size, most)
	}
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
	stored, err := ch.asStored(r.content, r.ttl)
	if err != nil {
		return r, err
	}
	if stored != r.content {
		r.id, r.content = n.cluster.contents.Add(stored), stored
	}
	n.follow(&r, n.topology.Route(ch.connection.vhost, r.content))
	if r.content.Exchange == "" {
		for _, key := range append([]string{r.content.RoutingKey}, r.content.ExtraKeys...) {
			if to, isReply := n.cluster.parseReplyAddress(key); isReply && !slices.Contains(r.replies, to) {
				r.replies = append(r.replies, to)
			}
		}
	}
	return r, nil
}

func (n *Node) follow(r *route, found topology.Route) {
	r.queues = found.Queues
	for _, delay := range found.Delays {
		r.delays = append(r.delays, delayedRoute{delay.Exchange, delay.For, n.cluster.contents.Add(delay.Content)})
	}
}

// asStored returns a content with the changes that the broker makes on receipt, or the same one if there are none.
func (ch *channel) asStored(published *amqp.Content, ttl sim.Time) (*amqp.Content, *amqp.Error) {
	for _, key := range [...]string{"CC", "BCC"} {
		if _, isList := published.Headers[key].([]any); !isList && published.Headers.Has(key) {
			return nil, amqp.Errorf(amqp.PreconditionFailed, "invalid message: its %s header must be an array", key)
		}
	}
	if user := published.UserID; user != amqp.User && (user != "" || published.Present&amqp.HasUserID != 0) {
		return nil, amqp.Errorf(amqp.PreconditionFailed, "user_id property set to '%s' but authenticated user was '%s'", user, amqp.User)
	}
	expiration := published.Expiration
	if ch.node.cluster.profile.MessageContainers && ttl != amqp.Forever {
		expiration = strconv.FormatInt(int64(ttl/time.Millisecond), 10)
	}
	if expiration == published.Expiration && published.ReplyTo != amqp.DirectReplyTo && !published.Headers.Has("CC") && !published.Headers.Has("BCC") {
		return published, nil
	}
	stored := *published
	stored.Expiration, stored.Headers = expiration, maps.Clone(published.Headers)
	stored.ExtraKeys, stored.Blind = published.HeaderKeys(), published.Headers.Strings("BCC")
	delete(stored.Headers, "BCC")
	var err *amqp.Error
	if stored.ReplyTo == amqp.DirectReplyTo {
		stored.ReplyTo, err = ch.replyAddress()
	}
	return &stored, err
}

// dispatch sends a message on its route, and returns it if it must be routed and cannot be.
func (ch *channel) dispatch(message amqp.Message, flags amqp.Flags, r *route) {
	tracked := ch.confirms || ch.transaction != nil
	state := publishState{message: message.Business}
	if tracked {
		ch.published++
	}
	routed := len(r.replies) > 0 && ch.node.cluster.profile.RepliesAreRouted
	relayed := message.Branch != 0 && ch.connection != nil
	for _, id := range r.queues {
		s, copied := ch.node.site(id), message
		if relayed {
			copied.Branch = message.Branch.Fork(id)
		}
		l := letter{to: queue.Subscription{Channel: ch.address}, dead: ch.connection == nil}
		available := ch.mayPublishTo(s)
		if tracked && available {
			l.ticket = ch.expectConfirm(s)
			state.queuesLeft++
		}
		s.offer(&l, copied, r)
		if !s.isForgotten() {
			routed = true
			state.refused = state.refused || !available && (s.record.state != replicated || ch.hearsOfRefusals())
		}
	}
	ch.node.delay(message, r, relayed)
	ch.sendReplies(message, r)
	if len(r.queues)+len(r.delays)+len(r.replies) == 0 {
		ch.noteRefused(message, history.Unroutable)
	}
	if !routed && flags.Has(amqp.Mandatory) {
		message.Content = r.id
		ch.send(&amqp.Frame{Method: amqp.BasicReturn, Message: message}, r.content.WireSize())
	}
	if tracked {
		state.refused = state.refused || !routed && ch.connection == nil
		*ch.unconfirmed.add(ch.published) = state
		if state.queuesLeft == 0 {
			ch.complete(ch.published, &state)
		}
	}
	ch.node.pass(trap.Routed, 0, message.Business)
}

func (ch *channel) sendReplies(message amqp.Message, r *route) {
	for _, to := range r.replies {
		ch.sendReply(to, amqp.Message{Business: message.Business, ID: message.ID, Content: r.id}, r.content.WireSize())
	}
}

func (ch *channel) mayPublishTo(s *site) bool {
	if s.record.state == replicated {
		return !ch.session(s).refused
	}
	return s.holders != 0
}

// isForgotten reports whether routing passes over this queue as if it did not exist.
func (s *site) isForgotten() bool {
	state := s.record.state
	return state == nonexistent || state == crashed && s.node.cluster.profile.ForgetsDownQueues
}

// offer fills in a publish and sends it to the queue's master and mirrors, or to its leader.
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
	switch s.record.state {
	case live:
		declared, _ := s.declaration()
		if r.content.Persistent && declared.Durable {
			l.entry.Storage = queue.Persistent
		}
		for node := range s.holders.all() {
			n.post(node, l)
		}
	case replicated:
		s.offerToGroup(l, r.content)
	default:
		s.note(history.Refused, &l.entry, history.QueueUnavailable)
	}
}

// scatter sends a message that nobody waits for to its queues: on a branch each, if it forks.
func (n *Node) scatter(message amqp.Message, r *route, forks bool) {
	for _, id := range r.queues {
		copied := message
		if forks {
			copied.Branch = message.Branch.Fork(id)
		}
		n.site(id).offer(&letter{dead: message.Branch != 0}, copied, r)
	}
	n.delay(message, r, forks)
}

func (ch *channel) noteRefused(message amqp.Message, cause history.Cause) {
	ch.node.noteMessage(history.Refused, message, cause)
}

func (n *Node) noteMessage(kind history.Kind, message amqp.Message, cause history.Cause) *history.Event {
	event := n.cluster.recorder.Add(kind)
	event.Message, event.Branch, event.Node, event.Cause = message.Business, message.Branch, n.id, cause
	return event
}
