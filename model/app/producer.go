package app

import (
	"math"
	"math/bits"
	"slices"
	"strconv"
	"time"

	"github.com/warren/warren/model/amqp"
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
	config   *ProducerConfig
	content  amqp.ContentID
	size     int
	first    history.MessageID
	firstRow uint32
	traits   sim.Rand
	window   int
	spacing  sim.Time

	begun  int      // messages taken from the caller
	due    sim.Time // of the next
	freeAt sim.Time
	open   int // begun, and neither succeeded nor failed
	pace   *sim.Timer

	ready    []outgoing // to publish before anything new, in order of first sending
	deferred []outgoing // nacked, and waiting for resend_delay
	resend   *sim.Timer
	awaiting
	committing deque.Deque[commit]
	commit     *sim.Timer
}

// outgoing is a message to publish. If it is a resend, why says so.
type outgoing struct {
	id  history.MessageID
	why history.Cause
}

// Content returns what every message of the producer is addressed and marked with.
func (c *ProducerConfig) Content() *amqp.Content {
	content := &amqp.Content{
		Exchange: c.Exchange, RoutingKey: c.RoutingKey, Headers: c.Headers,
		Persistent: c.Persistent, Priority: c.Priority, Size: c.Size,
	}
	if c.Expiration != nil {
		content.Expiration = strconv.FormatInt(c.Expiration.Milliseconds(), 10)
	}
	return content
}

// AddProducer starts a producer. Its messages are numbered after those of the producers before it.
func (e *Env) AddProducer(config *ProducerConfig) {
	content := config.Content()
	p := &producer{
		config: config, content: e.Contents.Add(content), size: content.WireSize(),
		first: history.MessageID(e.messages + 1), firstRow: e.rows,
		traits: e.Network.Kernel().Stream("messages of " + config.Name),
		window: math.MaxInt, spacing: publishTime, due: config.Start,
	}
	switch {
	case config.Confirm == ConfirmEach || config.Confirm == Transactional:
		p.window = 1
	case config.Confirm == ConfirmAsync && config.Window > 0:
		p.window = config.Window
	}
	if config.Rate.Messages > 0 {
		p.spacing = min(p.spacing, config.Rate.Span(1))
	}
	p.Client = e.newClient("producer "+config.Name, &config.ClientConfig, p)
	p.pace = p.process.NewTimer(p.pump)
	p.resend = p.process.NewTimer(p.resendDeferred).InBackground()
	p.timeout = p.process.NewTimer(p.checkTimeout)
	p.commit = p.process.NewTimer(p.commitNext)
	e.sources = append(e.sources, p)
	e.messages += uint32(config.Messages)
	e.rows += uint32(max(config.Keys, config.Messages))
}

// Span returns how long that many messages take at this rate, or the longest time if that overflows.
func (r Rate) Span(messages uint64) sim.Time {
	high, low := bits.Mul64(messages, uint64(r.Per))
	if high >= r.Messages {
		return math.MaxInt64
	}
	span, _ := bits.Div64(high, low, r.Messages)
	return sim.Time(min(span, math.MaxInt64))
}

// Each trait of a message has its own stream, so that none depends on the run or on another.
const (
	keyTrait = iota
	gapTrait
	rollbackTrait
)

func (p *producer) trait(id history.MessageID, trait uint64) sim.Rand {
	message := p.traits.Fork(uint64(id - p.first))
	return message.Fork(trait)
}

// key returns a message's business key, from 1, or zero if it has none.
func (p *producer) key(id history.MessageID) uint32 {
	if p.config.Keys == 0 {
		return 0
	}
	random := p.trait(id, keyTrait)
	return uint32(1 + random.IntN(p.config.Keys))
}

// version returns the row that a message updates, and the version that it gives the row.
func (p *producer) version(id history.MessageID) (row, version uint32) {
	index := uint32(id - p.first)
	if key := p.key(id); key != 0 {
		return p.firstRow + key - 1, index + 1
	}
	return p.firstRow + index, 1
}

// pump does the next thing if it is time, and sets the timer for the one after.
func (p *producer) pump() {
	now := p.env.now()
	if at, pending := p.nextWork(); pending && at <= now {
		p.freeAt = now + p.spacing
		if len(p.ready) > 0 {
			next := p.ready[0]
			p.ready = p.ready[1:]
			p.publish(next)
		} else {
			p.begin(now)
		}
	}
	if at, pending := p.nextWork(); pending && (!p.pace.IsSet() || len(p.ready) > 0) {
		p.pace.Set(at)
	}
}

func (p *producer) nextWork() (at sim.Time, pending bool) {
	switch {
	case !p.online:
		return 0, false
	case len(p.ready) > 0:
		return p.freeAt, true
	}
	return max(p.freeAt, p.due), p.begun < p.config.Messages && p.open < p.window
}

func (p *producer) begin(now sim.Time) {
	id := p.first + history.MessageID(p.begun)
	event := p.note(history.Sent, id)
	event.Key, event.Value, event.Since = p.key(id), p.config.Route, p.due
	p.begun++
	p.open++
	switch rate := p.config.Rate; {
	case rate.Messages == 0:
		event.Since = now
	case p.config.Arrivals == Poisson:
		random := p.trait(id, gapTrait)
		p.due += random.Exponential(rate.Span(1))
	default:
		p.due = p.config.Start + rate.Span(uint64(p.begun))
	}
	if p.config.Commit == BeforePublish {
		p.startCommit(id)
	} else {
		p.publish(outgoing{id: id})
	}
}

func (p *producer) publish(next outgoing) {
	if next.why != history.NoCause {
		p.note(history.Resent, next.id).Cause = next.why
	}
	p.send(&amqp.Frame{
		Method: amqp.BasicPublish, Flags: amqp.Mandatory.When(p.config.Mandatory),
		Message: amqp.Message{Business: next.id, ID: uint32(next.id), Content: p.content},
	}, p.size)
	if p.config.Confirm == NoConfirms {
		p.published(next.id)
	} else {
		p.await(next.id)
	}
	if p.pass(AfterPublishing, next.id) && p.config.Confirm == Transactional {
		p.send(&amqp.Frame{Method: amqp.TxCommit}, amqp.MethodSize)
	}
}

// published goes on from a publish that, as far as the producer cares to know, has worked.
func (p *producer) published(id history.MessageID) {
	switch p.config.Commit {
	case AfterPublish:
		p.startCommit(id)
		return
	case NoCommit:
		p.note(history.Owed, id)
	}
	p.finish()
}

// unpublished goes on from a publish that was nacked, or may or may not have arrived.
func (p *producer) unpublished(id history.MessageID, why history.Cause) {
	switch {
	case !p.config.Resend:
		p.fail(id, why)
	case why == history.Nacked:
		p.deferred = append(p.deferred, outgoing{id, why})
		if !p.resend.IsSet() {
			p.resend.SetAfter(p.retryDelay(p.config.ResendDelay))
		}
	default:
		p.ready = append(p.ready, outgoing{id, why})
	}
}

func (p *producer) resendDeferred() {
	p.ready, p.deferred = append(p.ready, p.deferred...), nil
	slices.SortFunc(p.ready, func(a, b outgoing) int { return int(a.id) - int(b.id) })
	p.pump()
}

func (p *producer) fail(id history.MessageID, why history.Cause) {
	if p.config.Commit == AfterPublish {
		p.note(history.RolledBack, id).Cause = why
	}
	p.note(history.Failed, id).Cause = why
	p.finish()
}

func (p *producer) finish() {
	p.open--
	p.env.progress++
}

// inMemory returns the messages that the producer has begun and not finished.
func (p *producer) inMemory() []history.MessageID {
	ids := p.unconfirmedIDs()
	for _, each := range slices.Concat(p.ready, p.deferred) {
		ids = append(ids, each.id)
	}
	for c := range p.committing.All() {
		ids = append(ids, c.id)
	}
	slices.Sort(ids)
	return ids
}

func (p *producer) recordLeftovers() {
	ids, unbegun := p.inMemory(), p.config.Messages-p.begun
	if len(ids)+unbegun == 0 {
		return
	}
	for _, id := range ids {
		p.note(history.Held, id)
	}
	event := p.note(history.Unfinished, append(ids, p.first+history.MessageID(p.begun))[0])
	event.Value = uint32(len(ids) + unbegun)
	switch {
	case p.blocked:
		event.Cause = history.Blocked
	case p.unconfirmed.Len() > 0:
		event.Cause = history.AwaitingConfirm
	case p.online || p.refused:
		event.Cause = history.AlwaysRefused
	default:
		event.Cause = history.CannotConnect
	}
}

func (p *producer) setUp() []amqp.Frame {
	switch p.config.Confirm {
	case NoConfirms:
		return nil
	case Transactional:
		return []amqp.Frame{{Method: amqp.TxSelect}}
	}
	return []amqp.Frame{{Method: amqp.ConfirmSelect}}
}

func (p *producer) wentOnline() { p.resendDeferred() }

func (p *producer) wentOffline() {
	for _, id := range p.unconfirmedIDs() {
		p.unpublished(id, history.ConnectionLost)
	}
	p.forgetConfirms()
}

func (p *producer) died() {
	for _, id := range p.inMemory() {
		p.fail(id, history.ClientCrashed)
	}
	p.ready, p.deferred = nil, nil
	p.committing.Truncate(0)
	p.forgetConfirms()
}

func (p *producer) stop() { p.exit() }

func (*producer) missed(*amqp.Frame) {}
