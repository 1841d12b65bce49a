package app

import (
	"strconv"
	"time"

	"github.com/warren/warren/model/amqp"
	"github.com/warren/warren/sim"
	"github.com/warren/warren/sim/history"
)

// Onward says how a consumer publishes a message that it has been given. It keeps its id, priority and size.
type Onward struct {
	Address   `yaml:",inline"`
	Reply     bool       `yaml:"reply" default:"false" doc:"Send it to the request's reply-to, in place of an exchange and a key"`
	Confirm   bool       `yaml:"confirm" default:"false" doc:"Wait for the confirm. A nack or a lost connection fails the handler"`
	Mandatory bool       `yaml:"mandatory" default:"false" doc:"With confirm, so does a return"`
	Spacing   sim.Time   `yaml:"spacing" usual:"none" doc:"Give each a TTL that ends this long after the last one's, to pace a delay queue"`
	Link      Connection `yaml:"connection" default:"shared" doc:"Whether it publishes on the connection that it consumes on"`
}

// Connection says whether a consumer has another for its publishes.
type Connection string

// The choices.
const (
	SharedConnection   Connection = "shared"
	SeparateConnection Connection = "separate"
)

// Choices lists the values.
func (Connection) Choices() []Connection { return []Connection{SharedConnection, SeparateConnection} }

// ContentFor returns what a delivery is published onward as.
func (o *Onward) ContentFor(delivered *amqp.Content) *amqp.Content {
	content := o.Content(delivered.RoutingKey)
	if content.Priority, content.Size = delivered.Priority, delivered.Size; o.Reply {
		content.RoutingKey = delivered.ReplyTo
	}
	return content
}

// Routes returns the ways in which the consumer can publish.
func (c *ConsumerConfig) Routes() (routes []*Onward) {
	for _, route := range [...]*Onward{c.Publish, c.ErrorRoute} {
		if route != nil {
			routes = append(routes, route)
		}
	}
	return routes
}

// publisher is a consumer's means of publishing.
type publisher struct {
	consumer *consumer
	link     *link
	sender   *sender
	offline  []*worker // waiting for the link
	answers  []*worker // that have had their last
	contents map[onwardForm]amqp.ContentID
	nextSlot sim.Time
}

type onwardForm struct {
	route    *Onward
	key      string
	priority uint8
	size     int
	ttl      sim.Time
}

// waiter is the worker that waits for a publish's answer. The zero value is nobody.
type waiter struct{ worker, round uint32 }

// forwarding is a worker's wait for confirms.
type forwarding struct {
	round   uint32
	awaited int
}

func newPublisher(c *consumer) *publisher {
	routes := c.config.Routes()
	if len(routes) == 0 {
		return nil
	}
	p, mode := &publisher{consumer: c, link: c.link, contents: map[onwardForm]amqp.ContentID{}}, NoConfirms
	for _, route := range routes {
		if route.Confirm {
			mode = ConfirmAsync
		}
		if route.Link == SeparateConnection && p.link == c.link {
			p.link = c.newLink(p)
		}
	}
	p.sender = newSender(p.link, p, mode, 0)
	return p
}

// forward is the step that publishes a worker's unit.
func (w *worker) forward(route *Onward) outcome {
	c, p := w.consumer, w.consumer.publisher
	if w.yieldIO(); !p.link.online {
		p.offline = append(p.offline, w)
		return waiting
	}
	w.round++
	for _, it := range w.unit() {
		out := outgoing{Message: it.Message}
		out.Content = p.contentFor(route, c.env.Contents.Get(it.Content))
		if out.size = int32(c.env.Contents.Get(out.Content).WireSize()); route.Confirm {
			out.waiter, w.awaited = waiter{w.index, w.round}, w.awaited+1
		}
		if !route.Reply {
			cause := history.NoCause
			if route == c.config.ErrorRoute {
				cause = history.TransientError
			}
			c.noteDelivery(history.Forwarded, &it.Message, cause)
		}
		p.sender.send(&out, route.Mandatory)
	}
	if route.Confirm {
		return waiting
	}
	return proceed
}

func (p *publisher) contentFor(route *Onward, delivered *amqp.Content) amqp.ContentID {
	form := onwardForm{route: route, key: delivered.RoutingKey + delivered.ReplyTo, priority: delivered.Priority, size: delivered.Size}
	if now := p.consumer.env.now(); route.Spacing > 0 {
		p.nextSlot = max(p.nextSlot, now) + route.Spacing
		form.ttl = min((p.nextSlot - now).Round(time.Millisecond), amqp.LongestTTL*time.Millisecond)
	}
	if p.contents[form] == 0 {
		content := route.ContentFor(delivered)
		if route.Spacing > 0 {
			content.Expiration = strconv.FormatInt(form.ttl.Milliseconds(), 10)
		}
		p.contents[form] = p.consumer.env.Contents.Add(content)
	}
	return p.contents[form]
}

// answered implements senderOwner.
func (p *publisher) answered(out *outgoing, why history.Cause) {
	w := p.consumer.workers[out.waiter.worker]
	if out.waiter.round == 0 || out.waiter.round != w.round {
		return
	}
	if why != history.NoCause {
		w.failure = history.PublishFailed
	}
	if w.awaited--; w.awaited == 0 {
		p.answers = append(p.answers, w)
	}
}

func (p *publisher) carryOn() {
	for len(p.answers) > 0 { // one that goes on may crash the process, and so empty this
		w := p.answers[0]
		p.answers = p.answers[1:]
		result := proceed
		if w.failure != history.NoCause {
			result = failed
		}
		w.follow(result, &w.program.steps[w.next], nil)
	}
}

func (p *publisher) setUp() []amqp.Frame { return p.sender.setUp() }

func (p *publisher) wentOnline() {
	for _, w := range p.offline {
		w.timer.SetAfter(0)
	}
	p.offline = nil
}

func (p *publisher) receive(frame *amqp.Frame) { p.sender.receive(frame) }

func (p *publisher) wentOffline() {
	p.sender.abandon()
	p.carryOn()
}

func (*publisher) missed(*amqp.Frame) {}

func (p *publisher) forget() {
	if p != nil {
		p.sender.forget()
		p.offline, p.answers, p.nextSlot = nil, nil, 0
	}
}
