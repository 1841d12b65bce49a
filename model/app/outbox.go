package app

import (
	"slices"
	"strconv"

	"github.com/warren/warren/model/amqp"
	"github.com/warren/warren/model/trap"
	"github.com/warren/warren/sim"
	"github.com/warren/warren/sim/deque"
	"github.com/warren/warren/sim/history"
)

// OutboxConfig describes a table of messages to publish, and the jobs that do so.
type OutboxConfig struct {
	Every  sim.Time `yaml:"every" default:"1s" doc:"How often each relay looks for rows that are not marked as sent"`
	Limit  int      `yaml:"limit" default:"1000" doc:"The most rows that it takes at a time"`
	Relays int      `yaml:"relays" default:"1" doc:"Processes that do so, named NAME/relay1 and on. They take no locks"`
	Direct bool     `yaml:"direct" default:"false" doc:"The producer also publishes at once, so that relays only make up for its failures"`
	MinAge sim.Time `yaml:"min_age" default:"0s" doc:"Relays leave younger rows alone"`
}

// RelayName names one of a producer's relays, counting from 1.
func (c *ProducerConfig) RelayName(relay int) string { return c.Name + "/relay" + strconv.Itoa(relay) }

// outbox is the table. Its methods do nothing on nil.
type outbox struct {
	source    *source
	rows      deque.Deque[row] // the first is not marked
	inserted  history.MessageSet
	marked    history.MessageSet
	published history.MessageSet // only to tell a resend in the history
	relays    []*relay
}

type row struct {
	id history.MessageID
	at sim.Time
}

// relay reads rows, publishes them as its producer's settings allow, and marks those that were confirmed.
type relay struct {
	*Client
	outbox *outbox
	config *OutboxConfig
	link   *link
	sender *sender
	random sim.Rand

	busy      bool
	full      bool // its last read left rows behind
	unsent    []history.MessageID
	confirmed []history.MessageID
	openKeys  map[uint32]history.Cause // under one_per_key: why a key's last publish failed, or NoCause while it waits
	poll      *sim.Timer
	write     *sim.Timer
}

func newOutbox(p *producer) *outbox {
	config := p.config
	if config.Outbox == nil {
		return nil
	}
	o := &outbox{source: p.source}
	for i := range config.Outbox.Relays {
		name := "producer " + config.RelayName(i+1)
		r := &relay{outbox: o, config: config.Outbox, openKeys: map[uint32]history.Cause{}, random: p.env.Network.Kernel().Stream("polls of " + name)}
		r.Client = p.env.newClient(name, &config.ClientConfig, r)
		r.link = r.newLink(r)
		r.sender = newSender(r.link, r, config.Confirm, config.ConfirmTimeout)
		r.poll, r.write = r.process.NewTimer(r.read), r.process.NewTimer(r.markConfirmed)
		o.relays = append(o.relays, r)
	}
	return o
}

func (o *outbox) holds(id history.MessageID) bool { return o != nil && o.inserted.Has(id) }

func (o *outbox) insert(id history.MessageID) {
	if o == nil {
		return
	}
	o.inserted.Add(id)
	o.rows.Push(row{id, o.source.env.now()})
	if o.source.config.Outbox.Direct {
		o.published.Add(id)
	}
	for _, r := range o.relays {
		r.schedule(false)
	}
}

// mark is an update that, like any, may fail.
func (o *outbox) mark(ids ...history.MessageID) {
	if env := o.source.env; env.Database.Call().Executes {
		for _, id := range ids {
			o.marked.Add(id)
		}
		env.advance()
	}
	for o.rows.Len() > 0 && o.marked.Has(o.rows.Front().id) {
		o.rows.DropFront()
	}
}

func (o *outbox) recordLeftovers() {
	if o == nil || o.rows.Len() == 0 {
		return
	}
	r, count := o.relays[0], uint32(0)
	for each := range o.rows.All() {
		if !o.marked.Has(each.id) {
			r.note(history.Held, each.id)
			count++
		}
	}
	event := r.note(history.Unfinished, o.rows.Front().id)
	event.Value, event.Cause = count, r.link.whyStuck(r.sender.unconfirmed.Len())
}

// schedule skips the polls that would find nothing. After a round that got nowhere, the next keeps no run from ending.
func (r *relay) schedule(futile bool) {
	if r.busy || !r.link.online || r.poll.IsSet() || r.outbox.rows.Len() == 0 {
		return
	}
	soonest := r.env.now() + 1
	if r.poll.SetBackground(futile); futile {
		soonest += r.retryDelay(r.config.Every) - r.config.Every
	}
	lateness := r.random.Between(0, r.config.Every/100)
	r.poll.Set(nextTick(max(soonest, r.outbox.rows.Front().at+r.config.MinAge), r.config.Every) + lateness)
}

func (r *relay) read() {
	o := r.outbox
	r.busy, r.full = true, false
	clear(r.openKeys)
	if r.env.Database.Call().Answered {
		for i := 0; i < o.rows.Len() && o.rows.At(i).at+r.config.MinAge <= r.env.now() && !r.full; i++ {
			if id := o.rows.At(i).id; !o.marked.Has(id) {
				r.unsent = append(r.unsent, id)
				r.full = len(r.unsent) == r.config.Limit
			}
		}
	}
	r.carryOn()
}

// publishMore reports whether the relay lives on. The rows behind a failed one of their key wait for the next read.
func (r *relay) publishMore() bool {
	source := r.outbox.source
	for len(r.unsent) > 0 && r.link.online && !r.sender.closed && r.sender.unconfirmed.Len() < source.config.publishWindow() {
		id := r.unsent[0]
		why, open := r.openKeys[source.key(id)]
		if open && why == history.NoCause {
			break
		}
		if r.unsent = r.unsent[1:]; open {
			continue
		}
		if source.config.OnePerKey && source.config.Confirm != NoConfirms {
			r.openKeys[source.key(id)] = history.NoCause
		}
		if !r.publish(id) {
			return false
		}
	}
	if r.sender.round > 0 {
		r.sender.closeRound()
	}
	return true
}

// publish reports whether the relay lives on.
func (r *relay) publish(id history.MessageID) bool {
	config, out := r.outbox.source.config, r.outbox.source.outgoing(id)
	if r.outbox.published.Add(id) {
		r.note(history.Forwarded, id)
	} else if r.note(history.Resent, id).Cause = history.NotMarked; config.IDs == PerPublish {
		out.ID = r.env.newID()
	}
	if r.sender.send(&out, config.Mandatory); config.Confirm == NoConfirms {
		r.confirmed = append(r.confirmed, id)
	}
	return r.pass(trap.AfterPublishing, id)
}

// answered implements senderOwner.
func (r *relay) answered(out *outgoing, why history.Cause) {
	source := r.outbox.source
	if key := source.key(out.Business); why == history.NoCause {
		r.confirmed = append(r.confirmed, out.Business)
		delete(r.openKeys, key)
	} else if source.config.OnePerKey {
		r.openKeys[key] = why
	}
}

func (r *relay) carryOn() {
	if r.busy && r.publishMore() && r.sender.unconfirmed.Len() == 0 && !r.write.IsSet() {
		r.unsent = nil
		r.write.SetAfter(r.env.Database.Latency)
	}
}

func (r *relay) markConfirmed() {
	futile := len(r.confirmed) == 0
	if !futile && !r.pass(trap.AfterConfirm, r.confirmed[0]) {
		return
	}
	if !futile {
		r.outbox.mark(r.confirmed...)
	}
	again := r.full && !futile && r.link.online && r.outbox.marked.Has(r.confirmed[0])
	if r.busy, r.confirmed = false, r.confirmed[:0]; again {
		r.read()
	} else {
		r.schedule(futile)
	}
}

func (r *relay) setUp() []amqp.Frame {
	return slices.Concat(r.outbox.source.config.Declarations, r.sender.setUp())
}

func (r *relay) wentOnline()               { r.schedule(true) }
func (r *relay) receive(frame *amqp.Frame) { r.sender.receive(frame) }

func (r *relay) wentOffline() {
	r.poll.Stop()
	r.sender.abandon()
	r.carryOn()
}

func (r *relay) died() {
	r.busy, r.unsent, r.confirmed = false, nil, nil
	r.sender.forget()
}

func (r *relay) hasMessages() bool { return r.busy }
func (r *relay) stop()             { r.exit() }
func (*relay) started()            {}
func (*relay) missed(*amqp.Frame)  {}
