package app

import (
	"slices"
	"time"

	"github.com/warren/warren/model/amqp"
	"github.com/warren/warren/sim"
	"github.com/warren/warren/sim/history"
)

const (
	// connectTimeout is amqp091-go's; other libraries allow 10 to 60 seconds.
	connectTimeout = 30 * time.Second
	channelNumber  = 1
)

// Client is one application process, with one connection and one channel.
type Client struct {
	env     *Env
	id      history.ClientID
	config  *ClientConfig
	process *sim.Process
	role    role
	traps   []*Trap

	firstChoice history.NodeID
	tried       int // nodes that have not answered in this round
	socket      *sim.Socket[amqp.Frame]
	node        history.NodeID
	opened      bool         // the node has answered
	refused     bool         // the broker ended the last connection with an error
	blocked     bool         // by an alarm
	script      []amqp.Frame // requests to make, each after the answer to the last
	online      bool         // the channel is set up
	wake        *sim.Timer   // for the start, and for a node that does not answer
	retry       *sim.Timer
	stuckAt     uint64 // the run's progress when its retries began
	stuckSince  sim.Time

	stopping bool // it takes no new work
	replaced bool // and a new process starts when it has finished
}

// role is what makes a client a producer or a consumer.
type role interface {
	setUp() []amqp.Frame
	wentOnline()
	receive(frame *amqp.Frame)
	missed(frame *amqp.Frame)
	wentOffline()
	died()
	// stop calls Client.exit once its work under way is done.
	stop()
}

func (e *Env) newClient(name string, config *ClientConfig, role role) *Client {
	c := &Client{
		env: e, id: history.ClientID(len(e.clients) + 1), config: config, role: role,
		process: e.Network.NewProcess("client " + name), firstChoice: config.Node,
	}
	if c.firstChoice == 0 {
		random := e.Network.Kernel().Stream("node of " + c.process.Name())
		c.firstChoice = history.NodeID(1 + random.IntN(e.Nodes))
	}
	c.wake = c.process.NewTimer(c.woken)
	c.retry = c.process.NewTimer(c.tryAgain).InBackground()
	c.wake.Set(config.Start)
	e.clients = append(e.clients, c)
	return c
}

// ID returns the client's number in the history.
func (c *Client) ID() history.ClientID { return c.id }

// Process returns the client's process.
func (c *Client) Process() *sim.Process { return c.process }

// Socket returns the client's connection, or nil if it has none.
func (c *Client) Socket() *sim.Socket[amqp.Frame] { return c.socket }

// Crash kills the process, with all that it held in memory.
func (c *Client) Crash() {
	c.process.Kill()
	c.socket, c.online, c.tried = nil, false, 0
	c.stopping, c.replaced = false, false
	c.role.died()
}

// Stop lets the process finish what it is doing, and then end.
func (c *Client) Stop() {
	c.stopping, c.replaced = true, false
	c.role.stop()
}

// Restart starts a new process in place of the old, which may finish stopping and is otherwise killed.
func (c *Client) Restart() {
	if c.replaced = c.stopping; c.replaced {
		return
	}
	c.Crash()
	c.process.Start()
	c.wake.Set(c.config.Start)
}

func (c *Client) exit() {
	if c.socket != nil {
		c.socket.Send(&amqp.Frame{Method: amqp.ConnectionClose}, amqp.MethodSize)
	}
	replaced := c.replaced
	c.Crash()
	if replaced {
		c.Restart()
	}
}

func (c *Client) woken() {
	if c.socket == nil {
		c.connect()
	} else {
		c.hangUp()
	}
}

func (c *Client) tryAgain() {
	if c.socket == nil {
		c.connect()
	} else {
		c.perform(slices.Concat(c.config.Declarations, c.role.setUp()))
	}
}

// retryLater reconnects, or sets the channel up again if the connection is still there.
func (c *Client) retryLater() {
	if c.config.Reconnect {
		c.retry.SetAfter(c.retryDelay(c.config.ReconnectDelay))
	}
}

// retryDelay is the usual one until, after healing, a hundred retries have got no message anywhere.
// From then on it is a hundredth of the time so spent, so that endless retries are few and the run falls quiet.
func (c *Client) retryDelay(usual sim.Time) sim.Time {
	e := c.env
	if !e.calm || c.stuckAt != e.progress {
		c.stuckAt, c.stuckSince = e.progress, e.now()
	}
	delay := max(usual, (e.now()-c.stuckSince)/100)
	e.longestRetry = max(e.longestRetry, delay)
	return delay
}

func (c *Client) connect() {
	c.node = history.NodeID((int(c.firstChoice)-1+c.tried)%c.env.Nodes + 1)
	heartbeat := c.config.Heartbeat
	c.socket, c.opened = c.env.Dial(c.node, c.process, c.id, heartbeat), false
	c.blocked = false
	c.socket.Handle(c)
	c.socket.Lost = c.role.missed
	// Client libraries give up after one to two timeouts of silence.
	c.socket.Expect(sim.Heartbeat{Interval: heartbeat / 2, Soonest: heartbeat, Latest: 2 * heartbeat})
	c.wake.SetAfter(connectTimeout)
	opening := []amqp.Frame{{Method: amqp.ConnectionOpen, Args: &amqp.Args{Vhost: c.config.Vhost}}, {Method: amqp.ChannelOpen}}
	c.perform(slices.Concat(opening, c.config.Declarations, c.role.setUp()))
}

func (c *Client) perform(script []amqp.Frame) {
	c.script = script
	if len(script) == 0 {
		c.online = true
		c.role.wentOnline()
		return
	}
	if request := &script[0]; request.Method == amqp.ConnectionOpen {
		c.socket.Send(request, amqp.MethodSize)
	} else {
		c.send(request, amqp.MethodSize)
	}
}

func (c *Client) send(frame *amqp.Frame, size int) {
	frame.Channel = channelNumber
	c.socket.Send(frame, size)
}

// Receive implements sim.Handler.
func (c *Client) Receive(frame *amqp.Frame) {
	switch {
	case frame.Method == amqp.OK && len(c.script) > 0:
		c.opened, c.tried = true, 0
		c.wake.Stop()
		c.perform(c.script[1:])
	case frame.Method == amqp.ChannelClose || frame.Method == amqp.ConnectionClose:
		c.hangUp()
		c.refused = frame.Args.Error.Code != amqp.ConnectionForced
	case frame.Method == amqp.ConnectionBlocked || frame.Method == amqp.ConnectionUnblocked:
		c.blocked = frame.Method == amqp.ConnectionBlocked
	default:
		c.role.receive(frame)
	}
}

func (c *Client) hangUp() {
	c.socket.Close()
	c.Disconnected()
}

// Disconnected implements sim.Handler. Like a client with a list of addresses, it tries each node in
// turn, and waits only when it has lost a connection or all have failed.
func (c *Client) Disconnected() {
	c.socket, c.script, c.online, c.refused = nil, nil, false, false
	c.wake.Stop()
	c.retry.Stop()
	if c.opened {
		c.note(history.Disconnected, 0).Node = c.node
		c.role.wentOffline()
	} else if c.tried++; c.tried < c.env.Nodes {
		c.connect()
		return
	}
	c.tried = 0
	c.retryLater()
}

func (c *Client) note(kind history.Kind, message history.MessageID) *history.Event {
	event := c.env.Recorder.Add(kind)
	event.Client, event.Message = c.id, message
	return event
}
