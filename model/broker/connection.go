package broker

import (
	"slices"

	"github.com/warren/warren/model/amqp"
	"github.com/warren/warren/model/queue"
	"github.com/warren/warren/sim"
	"github.com/warren/warren/sim/history"
)

// connection is the broker's end of a client's connection.
type connection struct {
	node     *Node
	client   history.ClientID
	socket   *sim.Socket[amqp.Frame]
	vhost    string
	opened   bool
	channels []*channel // by number
}

// Dial connects a client's process to a node, with a heartbeat timeout that may be zero, and returns
// the client's end. That is the whole of the broker's interface to clients.
func (n *Node) Dial(from *sim.Process, client history.ClientID, heartbeat sim.Time) *sim.Socket[amqp.Frame] {
	near, far := sim.Connect[amqp.Frame](from, n.process)
	if !n.running {
		far.Close()
		return near
	}
	c := &connection{node: n, client: client, socket: far}
	n.connections = append(n.connections, c)
	far.Handle(c)
	// RabbitMQ looks once a timeout, and gives up at the second look that finds nothing new.
	far.Expect(sim.Heartbeat{Interval: heartbeat / 2, Soonest: 2 * heartbeat, Latest: 3 * heartbeat})
	return near
}

func (c *connection) Receive(frame *amqp.Frame) {
	if int(frame.Channel) < len(c.channels) && c.channels[frame.Channel] != nil {
		c.channels[frame.Channel].receive(frame)
	} else if err := c.handle(frame); err != nil {
		c.fail(err)
	}
	c.node.readMail()
}

func (c *connection) Disconnected() {
	c.close()
	c.node.readMail()
}

// handle takes the methods that no open channel does.
func (c *connection) handle(frame *amqp.Frame) *amqp.Error {
	switch {
	case frame.Method == amqp.ConnectionOpen && !c.opened:
		if !c.node.topology.HasVhost(frame.Args.Vhost) {
			return amqp.Errorf(amqp.NotAllowed, "vhost %s not found", frame.Args.Vhost)
		}
		c.vhost, c.opened = frame.Args.Vhost, true
	case frame.Method == amqp.ConnectionClose:
		defer c.close()
	case frame.Method == amqp.ChannelOpen && c.opened && frame.Channel != 0:
		c.openChannel(frame.Channel)
	default:
		return amqp.Errorf(amqp.ChannelError, "expected 'channel.open'")
	}
	c.socket.Send(&amqp.Frame{Method: amqp.OK, Channel: frame.Channel}, amqp.MethodSize)
	return nil
}

func (c *connection) openChannel(number uint16) {
	cluster := c.node.cluster
	address := queue.Channel{ID: uint32(len(cluster.channels)), Node: c.node.id}
	ch := &channel{connection: c, node: c.node, number: number, address: address}
	cluster.channels = append(cluster.channels, ch)
	if missing := int(number) + 1 - len(c.channels); missing > 0 {
		c.channels = append(c.channels, make([]*channel, missing)...)
	}
	c.channels[number] = ch
}

func (c *connection) fail(err *amqp.Error) {
	c.socket.Send(&amqp.Frame{Method: amqp.ConnectionClose, Args: &amqp.Args{Error: err}}, amqp.MethodSize)
	c.close()
}

func (c *connection) close() {
	for _, ch := range c.channels {
		if ch != nil {
			ch.close()
		}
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
