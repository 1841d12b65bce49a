package broker

import (
	"slices"
	"time"

	"github.com/warren/warren/model/amqp"
	"github.com/warren/warren/model/topology"
	"github.com/warren/warren/sim"
	"github.com/warren/warren/sim/deque"
	"github.com/warren/warren/sim/history"
)

const (
	// leavePatience is how long a connection that is ending lets its channels finish what they have been sent.
	leavePatience = 3 * time.Second
	// pacedWindow is how many deliveries a channel of a Paced connection may have waiting to be written.
	pacedWindow = 256
)

// connection is the broker's end of a client's connection.
type connection struct {
	node      *Node
	id        uint32
	client    history.ClientID
	socket    *sim.Socket[amqp.Frame]
	heartbeat sim.Heartbeat
	vhost     string
	opened    bool
	window    int
	channels  []*channel      // by number
	exclusive []topology.Name // the queues that go with it

	blocked bool
	unread  deque.Deque[amqp.Frame] // while it is blocked
	leaving *sim.Timer
	ended   bool
}

// Dial connects a client's process to a node, with a heartbeat timeout that may be zero, and returns
// the client's end. That is the whole of the broker's interface to clients.
func (n *Node) Dial(from *sim.Process, client history.ClientID, heartbeat sim.Time) *sim.Socket[amqp.Frame] {
	near, far := sim.Connect[amqp.Frame](from, n.process)
	if !n.running {
		far.Close()
		return near
	}
	// RabbitMQ looks once a timeout, and gives up at the second look that finds nothing new.
	expected := sim.Heartbeat{Interval: heartbeat / 2, Soonest: 2 * heartbeat, Latest: 3 * heartbeat}
	c := &connection{node: n, id: n.cluster.newID(), client: client, socket: far, heartbeat: expected}
	n.connections = append(n.connections, c)
	far.Handle(c)
	far.Expect(expected)
	if cost := n.cluster.config.PublishTime; cost > 0 {
		far.Cost = func(frame *amqp.Frame) sim.Time {
			if frame.Method == amqp.BasicPublish {
				return cost
			}
			return 0
		}
	}
	return near
}

func (c *connection) Receive(frame *amqp.Frame) {
	c.read(frame)
	c.node.readMail()
}

func (c *connection) read(frame *amqp.Frame) {
	if frame.Method == amqp.BasicPublish && c.node.alarm != "" && !c.blocked {
		c.block()
	}
	var ch *channel
	if int(frame.Channel) < len(c.channels) {
		ch = c.channels[frame.Channel]
	}
	switch {
	case frame.Method == amqp.Written:
		if ch != nil && !ch.closed {
			ch.written(int(frame.Tag))
		}
	case c.blocked:
		c.unread.Push(*frame)
	case c.leaving != nil || c.ended:
	case ch != nil:
		ch.receive(frame)
	default:
		if err := c.handle(frame); err != nil {
			c.fail(frame.Method, err)
		}
	}
}

func (c *connection) Disconnected() {
	c.leave()
	c.node.readMail()
}

// handle takes the methods that no open channel does.
func (c *connection) handle(frame *amqp.Frame) *amqp.Error {
	switch {
	case frame.Method == amqp.ConnectionOpen && !c.opened:
		if !c.node.topology.HasVhost(frame.Args.Vhost) {
			return amqp.Errorf(amqp.NotAllowed, "vhost %s not found", frame.Args.Vhost)
		}
		if c.vhost, c.opened = frame.Args.Vhost, true; frame.Flags.Has(amqp.Paced) {
			c.window = pacedWindow
		}
	case frame.Method == amqp.ConnectionClose:
		c.leave()
		return nil
	case frame.Method == amqp.ConnectionUpdateSecret && c.opened:
	case !c.opened && frame.Channel != 0:
		return amqp.Errorf(amqp.UnexpectedFrame, "expected 'connection.open'")
	case frame.Method == amqp.ChannelOpen && frame.Channel != 0:
		c.openChannel(frame.Channel)
	case frame.Method == amqp.OK && frame.Channel != 0: // the answer to a channel.close that crossed the client's
		return nil
	case frame.Channel == 0:
		return amqp.Errorf(amqp.ChannelError, "unexpected method in connection state running")
	default:
		return amqp.Errorf(amqp.ChannelError, "expected 'channel.open'")
	}
	c.socket.Send(&amqp.Frame{Method: amqp.OK, Answers: frame.Method, Channel: frame.Channel}, amqp.MethodSize)
	return nil
}

func (c *connection) openChannel(number uint16) {
	ch := c.node.newChannel()
	ch.connection, ch.number, ch.limiter.Window = c, number, c.window
	if missing := int(number) + 1 - len(c.channels); missing > 0 {
		c.channels = append(c.channels, make([]*channel, missing)...)
	}
	c.channels[number] = ch
}

// block stops reading, acks and heartbeats included, until the alarm clears.
func (c *connection) block() {
	c.blocked = true
	c.socket.Expect(sim.Heartbeat{})
	c.socket.Send(&amqp.Frame{Method: amqp.ConnectionBlocked, Args: &amqp.Args{Reason: c.node.alarm}}, amqp.MethodSize)
}

func (c *connection) unblock() {
	c.blocked = false
	c.socket.Expect(c.heartbeat)
	c.socket.Send(&amqp.Frame{Method: amqp.ConnectionUnblocked}, amqp.MethodSize)
	for c.unread.Len() > 0 {
		next := c.unread.Pop()
		c.read(&next)
	}
}

func (c *connection) leave() {
	if c.leaving == nil && !c.ended {
		c.leaving, c.blocked = c.node.newTimer(c.sayGoodbye), false
		c.leaving.SetAfter(leavePatience)
		c.leaveIfDone()
	}
}

func (c *connection) leaveIfDone() {
	hasWork := func(ch *channel) bool { return ch != nil && !ch.closed && ch.backlog.Len() > 0 }
	if c.leaving != nil && !c.ended && !slices.ContainsFunc(c.channels, hasWork) {
		c.sayGoodbye()
	}
}

func (c *connection) sayGoodbye() {
	c.socket.Send(&amqp.Frame{Method: amqp.OK, Answers: amqp.ConnectionClose}, amqp.MethodSize)
	c.close()
}

func (c *connection) fail(blamed amqp.Method, err *amqp.Error) {
	c.socket.Send(&amqp.Frame{Method: amqp.ConnectionClose, Answers: blamed, Args: &amqp.Args{Error: err}}, amqp.MethodSize)
	c.close()
}

func (c *connection) close() {
	if c.ended = true; c.leaving != nil {
		c.leaving.Stop()
	}
	for _, ch := range c.channels {
		if ch != nil {
			ch.close(history.ConsumerLost)
		}
	}
	for _, name := range c.exclusive {
		c.node.change(removal(name, history.Purged, func(q *topology.Queue, _ *site) bool { return q.Owner == c.id }), nil)
	}
	c.socket.Close()
	c.node.connections = slices.DeleteFunc(c.node.connections, func(other *connection) bool { return other == c })
}

// forgetChannels is what a crash does: it tells no queue.
func (c *connection) forgetChannels() {
	for _, ch := range c.channels {
		if ch != nil {
			ch.forget()
		}
	}
}
