package broker_test

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/warren/warren/model/amqp"
	"github.com/warren/warren/sim"
	"github.com/warren/warren/sim/history"
)

// What became of a publish, a request or a connection.
const (
	pending = "pending"
	acked   = "ack"
	nacked  = "nack"

	replyOK = "ok"
	noReply = "no reply"

	socketClosed = "socket closed"
	forcedClosed = "CONNECTION_FORCED - broker forced connection closure with reason 'shutdown'"
)

// scriptedClient is one connection with one channel. It records what it gets, and never retries or reconnects.
type scriptedClient struct {
	lab     *lab
	socket  *sim.Socket[amqp.Frame]
	replies int
	ended   string // why the channel or connection did; empty while it is open
	endedAt sim.Time

	content    amqp.ContentID
	flags      amqp.Flags
	published  []publication
	unanswered int // the first publish that may lack a confirm
	returned   numbers

	got         deliveries
	acksAtOnce  bool
	cancelledAt sim.Time
}

type publication struct {
	number             int
	answer             string
	sentAt, answeredAt sim.Time
}

type received struct {
	number      int
	redelivered bool
	tag         uint64
	at          sim.Time
	count       uint64 // x-delivery-count
}

// dial opens a connection and a channel without waiting to see whether that works.
func (l *lab) dial(id history.NodeID) *scriptedClient {
	c := &scriptedClient{lab: l, socket: l.node(id).Dial(l.clients, 1, 0)}
	c.socket.Handle(c)
	c.socket.Send(&amqp.Frame{Method: amqp.ConnectionOpen, Args: &amqp.Args{Vhost: "/"}}, amqp.MethodSize)
	c.send(amqp.Frame{Method: amqp.ChannelOpen})
	c.address(amqp.Content{RoutingKey: "q", Persistent: true})
	return c
}

func (l *lab) connect(id history.NodeID) *scriptedClient {
	l.Helper()
	c := l.dial(id)
	l.equal(fmt.Sprint("connecting to ", id), c.await(2), replyOK)
	return c
}

func (l *lab) publisher(id history.NodeID) *scriptedClient {
	l.Helper()
	c := l.connect(id)
	c.must(amqp.ConfirmSelect, 0, amqp.Args{})
	return c
}

// consumer subscribes to a queue and waits for the first deliveries.
func (l *lab) consumer(id history.NodeID, queue string, prefetch int, arguments amqp.Table) *scriptedClient {
	l.Helper()
	c := l.connect(id)
	c.must(amqp.BasicQos, 0, amqp.Args{Prefetch: prefetch})
	c.must(amqp.BasicConsume, 0, amqp.Args{Queue: queue, Arguments: arguments})
	l.wait(20 * ms)
	return c
}

func (c *scriptedClient) send(frame amqp.Frame) {
	frame.Channel = 1
	c.socket.Send(&frame, amqp.MethodSize)
}

// call makes a request and returns replyOK, noReply or the broker's reply text.
func (c *scriptedClient) call(method amqp.Method, flags amqp.Flags, args amqp.Args) string {
	c.send(amqp.Frame{Method: method, Flags: flags, Args: &args})
	return c.await(c.replies + 1)
}

func (c *scriptedClient) must(method amqp.Method, flags amqp.Flags, args amqp.Args) {
	c.lab.Helper()
	c.lab.equal(fmt.Sprintf("method %d on %q", method, args.Queue), c.call(method, flags, args), replyOK)
}

func (c *scriptedClient) await(replies int) string {
	for deadline := c.lab.now() + 4*time.Second; c.lab.now() < deadline; c.lab.wait(ms) {
		if c.replies >= replies {
			return replyOK
		}
		if c.ended != "" {
			return c.ended
		}
	}
	return noReply
}

func (c *scriptedClient) close() {
	c.socket.Close()
	c.lab.wait(20 * ms)
}

// address sets where and how the next messages are published.
func (c *scriptedClient) address(content amqp.Content) {
	c.content = c.lab.cluster.Contents().Add(&content)
}

func (c *scriptedClient) publish(first, last int) {
	for number := first; number <= last; number++ {
		c.published = append(c.published, publication{number: number, answer: pending, sentAt: c.lab.now()})
		message := amqp.Message{Business: history.MessageID(number), Content: c.content}
		c.send(amqp.Frame{Method: amqp.BasicPublish, Flags: c.flags, Message: message})
	}
}

// stream publishes at a steady rate, starting now, until its timer is stopped or the client has ended.
func (c *scriptedClient) stream(first, perSecond int) *sim.Timer {
	return c.lab.repeat(perSecond, func(i int) {
		if c.ended == "" {
			c.publish(first+i, first+i)
		}
	})
}

func (l *lab) repeat(perSecond int, act func(i int)) *sim.Timer {
	var timer *sim.Timer
	done := 0
	timer = l.kernel.NewTimer(func() {
		act(done)
		done++
		timer.SetAfter(time.Second / sim.Time(perSecond))
	})
	timer.SetAfter(0)
	return timer
}

func (c *scriptedClient) ack(tag uint64) { c.send(amqp.Frame{Method: amqp.BasicAck, Tag: tag}) }

func (c *scriptedClient) ackAll() {
	for _, d := range c.got {
		c.ack(d.tag)
	}
}

func (c *scriptedClient) Receive(frame *amqp.Frame) {
	switch frame.Method {
	case amqp.BasicDeliver:
		c.got = append(c.got, received{int(frame.Message.Business), frame.Flags.Has(amqp.Redelivered), frame.Tag, c.lab.now(), frame.Position})
		if c.acksAtOnce {
			c.ack(frame.Tag)
		}
	case amqp.BasicAck:
		c.confirm(frame, acked)
	case amqp.BasicNack:
		c.confirm(frame, nacked)
	case amqp.BasicReturn:
		c.returned = append(c.returned, int(frame.Message.Business))
	case amqp.BasicCancel:
		c.cancelledAt = c.lab.now()
	case amqp.ChannelClose, amqp.ConnectionClose:
		c.end(frame.Args.Error.Error())
	default:
		c.replies++
	}
}

func (c *scriptedClient) Disconnected() { c.end(socketClosed) }

func (c *scriptedClient) end(why string) {
	if c.ended == "" {
		c.ended, c.endedAt = why, c.lab.now()
	}
}

func (c *scriptedClient) confirm(frame *amqp.Frame, answer string) {
	last := int(frame.Tag) - 1
	if c.published[last].answer != pending {
		c.lab.Errorf("publish %d was confirmed twice", frame.Tag)
	}
	first := last
	if frame.Flags.Has(amqp.Multiple) {
		first, c.unanswered = c.unanswered, last+1
	}
	for i := first; i <= last; i++ {
		if p := &c.published[i]; p.answer == pending {
			p.answer, p.answeredAt = answer, c.lab.now()
		}
	}
}

func (c *scriptedClient) sent(matches func(publication) bool) (found numbers) {
	for _, p := range c.published {
		if matches(p) {
			found = append(found, p.number)
		}
	}
	return found
}

func (c *scriptedClient) answered(answer string) numbers {
	return c.sent(func(p publication) bool { return p.answer == answer })
}

// stall returns the longest wait for a confirm that came.
func (c *scriptedClient) stall() (longest sim.Time) {
	for _, p := range c.published {
		longest = max(longest, p.answeredAt-p.sentAt)
	}
	return longest
}

// deliveries print as runs, with R where they are flagged as redelivered: "1-20R 21-25".
type deliveries []received

func (ds deliveries) String() string {
	var runs []string
	for start, end := 0, 0; start < len(ds); start = end {
		first := ds[start]
		for end < len(ds) && ds[end].number == first.number+end-start && ds[end].redelivered == first.redelivered {
			end++
		}
		run := fmt.Sprint(first.number)
		if end-start > 1 {
			run += fmt.Sprint("-", ds[end-1].number)
		}
		if first.redelivered {
			run += "R"
		}
		runs = append(runs, run)
	}
	return strings.Join(runs, " ")
}

func (ds deliveries) numbers() (all numbers) {
	for _, d := range ds {
		all = append(all, d.number)
	}
	return all
}

// numbers are messages, and print as runs too.
type numbers []int

func numbersFrom(first, last int) (all numbers) {
	for number := first; number <= last; number++ {
		all = append(all, number)
	}
	return all
}

func (ns numbers) String() string {
	ds := make(deliveries, len(ns))
	for i, number := range ns {
		ds[i].number = number
	}
	return ds.String()
}

func (ns numbers) without(others numbers) numbers {
	sorted := slices.Sorted(slices.Values(others))
	return slices.DeleteFunc(slices.Clone(ns), func(number int) bool {
		_, found := slices.BinarySearch(sorted, number)
		return found
	})
}

// firsts leaves out every repeat.
func (ns numbers) firsts() numbers {
	seen := map[int]bool{}
	return slices.DeleteFunc(slices.Clone(ns), func(number int) bool {
		repeat := seen[number]
		seen[number] = true
		return repeat
	})
}
