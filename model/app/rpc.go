package app

import (
	"maps"
	"slices"

	"github.com/warren/warren/model/amqp"
	"github.com/warren/warren/sim"
	"github.com/warren/warren/sim/deque"
	"github.com/warren/warren/sim/history"
)

// CallConfig says how a producer waits for replies. A request's id is its correlation id.
type CallConfig struct {
	ReplyTo  string   `yaml:"reply_to" default:"amq.rabbitmq.reply-to" doc:"The queue that it takes replies from"`
	Timeout  sim.Time `yaml:"timeout" default:"30s" doc:"How long it waits for one"`
	Attempts int      `yaml:"attempts" default:"1" doc:"How often it sends a request before it fails"`

	// QueueID is the ID of ReplyTo, unless replies are direct.
	QueueID history.QueueID `yaml:"-"`
}

// caller is a producer's requests that have had no reply. Its methods do nothing on nil.
type caller struct {
	producer  *producer
	waiting   map[history.MessageID]outgoing
	deadlines deque.Deque[deadline]
	timer     *sim.Timer
}

type deadline struct {
	id history.MessageID
	at sim.Time
}

func newCaller(p *producer) *caller {
	if p.config.RPC == nil {
		return nil
	}
	c := &caller{producer: p, waiting: map[history.MessageID]outgoing{}}
	c.timer, p.link.queue = p.process.NewTimer(c.timeOut), p.config.RPC.QueueID
	return c
}

func (c *caller) isDirect() bool { return c.producer.config.RPC.ReplyTo == amqp.DirectReplyTo }

func (c *caller) setUp() []amqp.Frame {
	if c == nil {
		return nil
	}
	return []amqp.Frame{{Method: amqp.BasicConsume, Flags: amqp.NoAck.When(c.isDirect()), Args: &amqp.Args{Queue: c.producer.config.RPC.ReplyTo}}}
}

func (c *caller) await(request *outgoing) {
	c.waiting[request.Business] = *request
	c.deadlines.Push(deadline{request.Business, c.producer.env.now() + c.producer.config.RPC.Timeout})
	c.watch()
}

func (c *caller) watch() {
	for c.deadlines.Len() > 0 && c.waiting[c.deadlines.Front().id].Business == 0 {
		c.deadlines.DropFront()
	}
	if c.deadlines.Len() == 0 {
		c.timer.Stop()
	} else {
		c.timer.Set(c.deadlines.Front().at)
	}
}

func (c *caller) timeOut() {
	p, request := c.producer, c.waiting[c.deadlines.Pop().id]
	delete(c.waiting, request.Business)
	if request.why = history.NoReply; int(request.tries) < p.config.RPC.Attempts {
		p.ready = append(p.ready, request)
	} else {
		p.giveUp(&request, history.NoReply)
	}
	c.watch()
	p.pump()
}

// receive drops a reply that nobody waits for.
func (c *caller) receive(frame *amqp.Frame) {
	p := c.producer
	if frame.Method == amqp.BasicCancel {
		p.link.hangUp()
		return
	}
	if !c.isDirect() {
		p.link.send(&amqp.Frame{Method: amqp.BasicAck, Tag: frame.Tag}, amqp.MethodSize)
	}
	if request, awaited := c.waiting[frame.Message.Business]; awaited {
		delete(c.waiting, request.Business)
		p.published(&request)
		c.watch()
		p.pump()
	}
}

func (c *caller) pending() []outgoing { return slices.SortedFunc(maps.Values(c.waiting), byBusiness) }

func (c *caller) forget() {
	if c != nil {
		clear(c.waiting)
		c.deadlines.Truncate(0)
	}
}
