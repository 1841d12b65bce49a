package app

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/warren/warren/model/amqp"
	"github.com/warren/warren/model/trap"
	"github.com/warren/warren/sim"
	"github.com/warren/warren/sim/deque"
	"github.com/warren/warren/sim/history"
)

// publishTime is what one publish costs a client, unless its rate says that it is quicker.
const publishTime = 10 * time.Microsecond

// producer takes messages from its caller as they fall due, and for each will commit, publish and await.
// The caller outlives a crash, and goes on with the next message.
type producer struct {
	*Client
	source  *source
	config  *ProducerConfig
	link    *link // nil if it only writes to an outbox
	sender  *sender
	window  int
	spacing sim.Time

	begun    int    // messages taken from the caller
	position uint64 // of the next in the schedule
	due      sim.Time
	freeAt   sim.Time
	takesAt  sim.Time // the soonest that its throttle lets it take another
	open     int      // begun, and neither succeeded nor failed
	busyKeys map[uint32]bool
	pace     *sim.Timer

	ready    []outgoing // to publish before anything new, in order of first sending
	deferred []outgoing // nacked, and waiting for resend_delay
	resend   *sim.Timer

	confirmed history.MessageID // the last, in the frame being read

	committing deque.Deque[commit]
	commit     *sim.Timer
	outbox     *outbox
	packer     *packer
	caller     *caller
}

// AddProducer starts a producer. Its messages are numbered after those of the producers before it.
func (e *Env) AddProducer(config *ProducerConfig) {
	p := &producer{config: config, window: config.window(), spacing: publishTime, due: config.Start, source: &source{
		env: e, config: config, first: history.MessageID(e.messages + 1), firstRow: e.rows,
		traits: e.Network.Kernel().Stream("messages of " + config.Name), contents: make([]amqp.ContentID, len(config.Variants)),
	}}
	for _, phase := range append([]Phase{{Rate: config.Rate}}, config.Phases...) {
		for _, rate := range [...]Rate{phase.Rate, phase.To} {
			if rate.Messages > 0 {
				p.spacing = min(p.spacing, rate.Span(1))
			}
		}
	}
	if config.Schedule != nil {
		p.due += config.Schedule.at(0)
	}
	p.Client = e.newClient("producer "+config.Name, &config.ClientConfig, p)
	p.pace, p.commit = p.process.NewTimer(p.pump), p.process.NewTimer(p.commitNext)
	p.resend = p.process.NewTimer(p.resendDeferred).InBackground()
	if config.Outbox == nil || config.Outbox.Direct {
		p.link = p.newLink(p)
		p.sender = newSender(p.link, p, config.Confirm, config.ConfirmTimeout)
	}
	if config.OnePerKey {
		p.busyKeys = map[uint32]bool{}
	}
	p.outbox, p.packer, p.caller = newOutbox(p), newPacker(p), newCaller(p)
	p.skipUnselected()
	e.producers = append(e.producers, p)
	e.messages += uint32(config.Messages)
	e.rows += uint32(max(config.Keys, config.Messages))
}

// publishWindow returns how many publishes may be unanswered at once.
func (c *ProducerConfig) publishWindow() int {
	switch {
	case c.RPC != nil || c.Confirm == ConfirmAsync:
		return cmp.Or(c.Window, math.MaxInt32)
	case c.Confirm == NoConfirms:
		return math.MaxInt32
	}
	return c.ConfirmEvery
}

// window returns how many messages may be unfinished at once.
func (c *ProducerConfig) window() int {
	switch {
	case c.Outbox != nil && !c.Outbox.Direct:
		return math.MaxInt32
	case c.Batch != nil:
		return int(min(int64(c.publishWindow())*int64(c.Batch.Size), math.MaxInt32))
	}
	return c.publishWindow()
}

func (p *producer) started() { p.pump() }

// pump does the next thing if it is time, and sets the timer for the one after.
func (p *producer) pump() {
	now := p.env.now()
	if at, pending := p.nextWork(); pending && at <= now {
		p.freeAt = now + p.spacing
		if len(p.ready) > 0 {
			next := p.ready[0]
			p.ready = p.ready[1:]
			p.publish(&next)
		} else {
			p.begin(now)
		}
	}
	at, pending := p.nextWork()
	if s := p.sender; s != nil && s.round > 0 && (s.round >= p.config.ConfirmEvery || !pending || at > p.freeAt) {
		s.closeRound()
		pending = pending && !s.closed
	}
	if pending && (!p.pace.IsSet() || len(p.ready) > 0) {
		p.pace.Set(at)
	}
}

func (p *producer) nextWork() (at sim.Time, pending bool) {
	switch {
	case p.link == nil && !p.process.Running(), p.link != nil && (!p.link.online || p.sender.closed):
		return 0, false
	case len(p.ready) > 0:
		return p.freeAt, true
	case p.begun == p.config.Messages || p.open-p.packer.len() >= p.window:
		return 0, false
	}
	return max(p.freeAt, p.due, p.takesAt), p.busyKeys == nil || !p.busyKeys[p.source.key(p.nextID())]
}

func (p *producer) nextID() history.MessageID { return p.source.first + history.MessageID(p.begun) }

func (p *producer) begin(now sim.Time) {
	id, config := p.nextID(), p.config
	if config.Schedule == nil {
		p.due = now
	}
	key, variant := p.source.key(id), &config.Variants[p.source.variantOf(id)]
	event := p.note(history.Sent, id)
	event.Key, event.Value, event.Since = key, variant.Route, p.due
	if p.env.readsStamps {
		p.source.stamp(id, p.due+variant.DueAfter)
	}
	if p.busyKeys != nil {
		p.busyKeys[key] = true
	}
	if config.Throttle.Messages > 0 {
		p.takesAt = now + config.Throttle.Span(1)
	}
	p.begun++
	p.open++
	p.scheduleAfter(id)
	p.skipUnselected()
	switch {
	case config.Commit == BeforePublish:
		p.startCommit(id)
		return
	case config.tellsAtOnce():
		p.note(history.Owed, id)
	}
	if p.packer != nil {
		p.packer.add(id)
		return
	}
	out := p.source.outgoing(id)
	p.publish(&out)
}

func (p *producer) scheduleAfter(id history.MessageID) {
	if p.config.Schedule == nil {
		return
	}
	if p.config.Arrivals == Poisson {
		random := p.source.trait(id, gapTrait)
		p.position += uint64(random.Exponential(messageParts))
	} else {
		p.position += messageParts
	}
	p.due = p.config.Start + min(p.config.Schedule.at(p.position), amqp.Forever)
}

// tellsAtOnce reports whether a message is owed as soon as the producer has it.
func (c *ProducerConfig) tellsAtOnce() bool {
	return c.Commit == NoCommit && c.RPC == nil && (c.TellCaller == AtOnce || c.Batch != nil && c.Confirm == NoConfirms)
}

func (p *producer) publish(out *outgoing) {
	if out.why != history.NoCause {
		p.note(history.Resent, out.Business).Cause = out.why
	}
	if out.tries > 0 && p.config.IDs == PerPublish {
		out.ID = p.env.newID()
	}
	p.sender.send(out, p.config.Mandatory)
	if p.caller != nil {
		p.caller.await(out)
	} else if p.config.Confirm == NoConfirms {
		p.published(out)
	}
	p.pass(trap.AfterPublishing, out.Business)
}

// answered implements senderOwner.
func (p *producer) answered(out *outgoing, why history.Cause) {
	switch limit := uint32(p.config.Attempts); {
	case p.caller != nil: // only the reply counts
	case why == history.NoCause:
		p.published(out)
		p.confirmed = out.Business
	case why == history.Returned || !p.config.Resend || limit > 0 && out.tries >= limit:
		p.giveUp(out, why)
	case why == history.Nacked:
		out.why = why
		if p.deferred = append(p.deferred, *out); !p.resend.IsSet() {
			p.resend.SetAfter(p.retryDelay(p.config.ResendDelay))
		}
	default:
		out.why = why
		p.ready = append(p.ready, *out)
	}
}

func (p *producer) carryOn() {
	confirmed := p.confirmed
	if p.confirmed = 0; confirmed == 0 || p.pass(trap.AfterConfirm, confirmed) {
		p.pump()
	}
}

// published goes on from a publish that, as far as the producer cares to know, has worked.
func (p *producer) published(out *outgoing) {
	if out.repeat {
		p.open--
		return
	}
	items := p.env.itemsOf(out.Business, &[1]history.MessageID{})
	if p.source.has(items[0], repeatTrait, p.config.SubmitTwice) {
		again := outgoing{Message: out.Message, size: out.size, why: history.SubmittedTwice, repeat: true}
		again.ID = p.env.newID()
		p.ready, p.open = append(p.ready, again), p.open+1
	}
	for _, id := range items {
		switch {
		case p.config.Commit == AfterPublish:
			p.startCommit(id)
			continue
		case p.outbox != nil:
			p.outbox.mark(id)
		case p.config.Commit == NoCommit && !p.config.tellsAtOnce():
			p.note(history.Owed, id)
		}
		p.finish(id)
	}
}

func (p *producer) giveUp(out *outgoing, why history.Cause) {
	if out.repeat {
		p.open--
		return
	}
	for _, id := range p.env.itemsOf(out.Business, &[1]history.MessageID{}) {
		if p.config.Commit == AfterPublish {
			p.rollBack(id, why)
		}
		if !p.outbox.holds(id) {
			p.note(history.Failed, id).Cause = why
		}
		p.finish(id)
	}
}

func (p *producer) finish(id history.MessageID) {
	p.open--
	if p.env.advance(); p.busyKeys != nil {
		delete(p.busyKeys, p.source.key(id))
	}
}

func (p *producer) resendDeferred() {
	p.ready, p.deferred = append(p.ready, p.deferred...), nil
	slices.SortStableFunc(p.ready, byBusiness)
	p.pump()
}

func byBusiness(a, b outgoing) int { return cmp.Compare(a.Business, b.Business) }

// inMemory returns what the producer has begun and not finished.
func (p *producer) inMemory() []outgoing {
	all := slices.Concat(p.ready, p.deferred)
	switch {
	case p.caller != nil:
		all = append(all, p.caller.pending()...)
	case p.sender != nil:
		all = append(all, p.sender.pending()...)
	}
	ids := p.packer.items()
	for c := range p.committing.All() {
		ids = append(ids, c.id)
	}
	for _, id := range ids {
		all = append(all, outgoing{Message: amqp.Message{Business: id}})
	}
	slices.SortStableFunc(all, byBusiness)
	return all
}

func (p *producer) recordLeftovers() {
	p.outbox.recordLeftovers()
	held, unbegun := p.inMemory(), p.env.Only.Count(Span{p.nextID(), p.lastID()})
	if len(held)+unbegun == 0 {
		return
	}
	first := p.nextID()
	for _, out := range slices.Backward(held) {
		first = out.Business
		p.note(history.Held, first)
	}
	event := p.note(history.Unfinished, first)
	event.Value, event.Cause = uint32(p.open+unbegun), history.BatchUnflushed
	if p.open+unbegun > p.packer.len() {
		event.Cause = p.link.whyStuck(p.sender.unconfirmed.Len())
	}
}

func (p *producer) setUp() []amqp.Frame {
	return slices.Concat(p.config.Declarations, p.sender.setUp(), p.caller.setUp())
}

func (p *producer) wentOnline() { p.resendDeferred() }

func (p *producer) receive(frame *amqp.Frame) {
	if frame.Method == amqp.BasicDeliver || frame.Method == amqp.BasicCancel {
		p.caller.receive(frame)
	} else {
		p.sender.receive(frame)
	}
}

func (p *producer) wentOffline() { p.sender.abandon() }

func (p *producer) died() {
	for _, out := range p.inMemory() {
		p.giveUp(&out, history.ClientCrashed)
	}
	p.ready, p.deferred = nil, nil
	for c := range p.committing.All() {
		p.source.undone.Add(c.id)
	}
	p.committing.Truncate(0)
	p.packer.forget()
	if p.caller.forget(); p.sender != nil {
		p.sender.forget()
	}
}

func (p *producer) hasMessages() bool { return p.open > 0 }

func (p *producer) stop() { p.exit() }

func (*producer) missed(*amqp.Frame) {}
