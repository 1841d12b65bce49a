package outside

import (
	"cmp"
	"slices"
	"strings"

	"github.com/warren/warren/model/amqp"
	"github.com/warren/warren/model/app"
	"github.com/warren/warren/model/trap"
	"github.com/warren/warren/sim/history"
)

// publish is one time that a real client has written a message.
type publish struct {
	message  *message
	content  *amqp.Content
	link     *Link
	party    *party
	client   history.ClientID
	producer int    // of the plan, or -1
	number   uint64 // on its channel

	route   history.Route
	urgency history.Urgency
	stamp   uint32 // of the topology that the route is by

	hops     int // how many consumers have passed the message on, this one included; zero if it is a producer's
	routed   bool
	returned bool
	nacked   bool
	accepted bool // as far as its client cares to know

	besideDelivery bool // its channel held the message, so it does not show that its connection produces
}

func (p *publish) goesTo(l *Link, content *amqp.Content) bool {
	return p.link.vhost == l.vhost && p.content.Exchange == content.Exchange && p.content.RoutingKey == content.RoutingKey
}

func (l *Link) publish(frame *amqp.Frame, content *amqp.Content) {
	r, ch := l.run, l.channel(frame.Channel)
	if frame.Message.Content = r.Cluster().Contents().Add(content); ch.mode != 0 {
		ch.published++
	}
	var p *publish
	switch {
	case content.Exchange == ReportExchange:
		r.reportedInBand = true
		r.Report(ReportOf(content))
	case content.Exchange == "" && (r.replyQueues[content.RoutingKey] || strings.HasPrefix(content.RoutingKey, amqp.DirectReplyTo)):
		// A reply is not owed, as its caller may have gone.
	case r.ended:
		if m := r.named(identityOf(content)); len(m.publishes) == 0 {
			m.late = true
		}
	default:
		if content.ReplyTo != "" {
			r.replyQueues[content.ReplyTo] = true
		}
		p, r.interrupted = l.track(r.named(identityOf(content)), content, ch), false
		p.number, r.publishes = ch.published, append(r.publishes, p)
		frame.Message.Business, frame.Message.ID = p.message.id, -uint32(len(r.publishes))
	}
	if l.socket.Send(frame, content.WireSize()); p == nil {
		return
	}
	if r.move(); ch.mode == 0 {
		r.accept(p)
	} else {
		ch.awaited = append(ch.awaited, p)
	}
	l.pass(p.party, trap.AfterPublishing, p.message)
}

// track tells a first publish from a resend, and both from a consumer's passing the message on.
func (l *Link) track(m *message, content *amqp.Content, ch *channel) *publish {
	r, p := l.run, &publish{message: m, content: content, link: l, producer: -1}
	earlier := slices.IndexFunc(m.publishes, func(other *publish) bool { return other.goesTo(l, content) })
	r.noteAddress(content)
	if !l.trackForward(p, ch) {
		p.producer, _ = r.producerOf(l.vhost, content)
		if p.party = r.program; p.producer >= 0 {
			p.party = r.producers[p.producer]
		}
		r.introduce(m)
		if p.client = p.party.client.ID(); earlier >= 0 {
			r.note(history.Resent, p.client, m).Cause = m.publishes[len(m.publishes)-1].whyAgain()
		}
		m.publishes, m.key = append(m.publishes, p), cmp.Or(m.key, textOf(content.Headers, keyHeader))
	}
	l.play(p.party)
	r.trace(p)
	return p
}

func (p *publish) whyAgain() history.Cause {
	switch {
	case p.returned:
		return history.Returned
	case p.nacked:
		return history.Nacked
	case p.link.socket.Closed() && !p.accepted:
		return history.ConnectionLost
	}
	return history.NoCause
}

// publishOf returns the real publish that a copy comes of, or nil. Their IDs count down from the top, clear of simulated ones.
func (r *Run) publishOf(copied *amqp.Message) *publish {
	if index := uint64(-copied.ID) - 1; index < uint64(len(r.publishes)) {
		return r.publishes[index]
	}
	return nil
}

// producerOf returns the real producer whose address is most like a content's, or -1 if the plan has none.
func (r *Run) producerOf(vhost string, content *amqp.Content) (producer int, exact bool) {
	best, bestLikeness := -1, -1
	for i, p := range r.producers {
		if p == nil {
			continue
		}
		if likeness := likenessOf(&r.config.Plan.Producers[i], vhost, content); likeness > bestLikeness {
			best, bestLikeness = i, likeness
		}
	}
	return best, bestLikeness == sameAddress
}

const sameAddress = 2

func likenessOf(config *app.ProducerConfig, vhost string, content *amqp.Content) (likeness int) {
	for _, v := range config.Variants {
		switch {
		case config.Vhost != vhost || v.Content.Exchange != content.Exchange:
		case v.Content.RoutingKey == content.RoutingKey:
			return sameAddress
		default:
			likeness = 1
		}
	}
	return likeness
}

func (r *Run) trace(p *publish) {
	t, stamp := r.Cluster().Node(p.link.node).Topology()
	p.route, p.urgency = r.config.Debts(t, p.link.vhost, p.content, p.producer)
	p.stamp = stamp
}

// routed traces a publish again if the topology has changed while it was on its way.
func (r *Run) routed(id history.MessageID, node history.NodeID) {
	m := r.byID[id]
	if m == nil {
		return
	}
	_, stamp := r.Cluster().Node(node).Topology()
	marked := false
	review := func(p *publish) {
		if p.routed || p.link.node != node {
			return
		}
		if p.stamp != stamp {
			r.trace(p)
		}
		p.routed, marked = !marked, true
	}
	for _, p := range m.publishes {
		review(p)
	}
	for _, f := range m.forwards {
		review(f.publish)
	}
}

func (r *Run) accept(p *publish) {
	if p.accepted = true; p.hops > 0 {
		return
	}
	if m := p.message; m.promised {
		m.promised = false
		r.promises--
	}
	r.owe(p.message)
}

func (r *Run) owe(m *message) {
	if !m.owed {
		m.owed = true
		r.note(history.Owed, r.program.client.ID(), m)
		r.progress()
	}
}

func (ch *channel) noteReturn(id history.MessageID) {
	if i := slices.IndexFunc(ch.awaited, func(p *publish) bool { return p.message.id == id && !p.returned }); i >= 0 {
		ch.awaited[i].returned = true
	}
}

func (ch *channel) rollBack() {
	ch.awaited = slices.DeleteFunc(ch.awaited, func(p *publish) bool { return len(ch.commits) == 0 || p.number > slices.Max(ch.commits) })
}

// confirm takes an ack, a nack or a commit-ok.
func (l *Link) confirm(frame *amqp.Frame) {
	r, ch := l.run, l.channel(frame.Channel)
	last, multiple := frame.Tag, frame.Flags.Has(amqp.Multiple)
	if frame.Method == amqp.OK && len(ch.commits) > 0 {
		last, multiple, ch.commits = ch.commits[0], true, ch.commits[1:]
	}
	answered := takeUpTo(&ch.awaited, last, multiple, func(p *publish) uint64 { return p.number })
	for _, p := range answered {
		if frame.Method != amqp.BasicNack && !l.pass(p.party, trap.ConfirmInFlight, p.message) {
			l.struck = true
			return
		}
	}
	l.peer.Deliver(frame, nil)
	for _, p := range answered {
		if p.nacked = frame.Method == amqp.BasicNack; !p.nacked && !p.returned {
			r.note(history.Confirmed, p.client, p.message).Node = l.node
			r.accept(p)
			l.pass(p.party, trap.AfterConfirm, p.message)
		}
	}
}

// takeUpTo removes the item of a number from those in order of number, and with multiple all before it.
func takeUpTo[T any](items *[]T, last uint64, multiple bool, numberOf func(T) uint64) (taken []T) {
	end, found := slices.BinarySearchFunc(*items, last, func(item T, number uint64) int { return cmp.Compare(numberOf(item), number) })
	start := end
	if found {
		end++
	}
	if multiple || start == 0 {
		taken, *items = (*items)[:end:end], (*items)[end:]
		return taken
	}
	taken, *items = slices.Clone((*items)[start:end]), slices.Delete(*items, start, end)
	return taken
}
