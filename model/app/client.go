package app

import (
	"slices"

	"github.com/warren/warren/model/amqp"
	"github.com/warren/warren/sim"
	"github.com/warren/warren/sim/history"
)

// ClientConfig is what producers and consumers have in common. The tags are the keys of a scenario file.
type ClientConfig struct {
	Name           string         `yaml:"name" usual:"required" doc:"Its name in reports, faults and --set"`
	Vhost          string         `yaml:"vhost" usual:"the scenario's" doc:"The vhost that it connects to"`
	Node           history.NodeID `yaml:"node" usual:"drawn by the seed" doc:"The node to try first; the others follow in turn"`
	Start          sim.Time       `yaml:"start" default:"0s" doc:"When it connects"`
	Heartbeat      sim.Time       `yaml:"heartbeat" default:"60s" doc:"The negotiated timeout; 0s turns heartbeats off"`
	Reconnect      bool           `yaml:"reconnect" default:"true" doc:"After a lost connection, a closed channel or a cancelled subscription"`
	ReconnectDelay sim.Time       `yaml:"reconnect_delay" default:"1s" doc:"The wait before that"`

	// Declarations are sent on every connect, for whatever a restart of the broker would remove.
	Declarations []amqp.Frame `yaml:"-"`
}

// Client is one application process.
type Client struct {
	env      *Env
	id       history.ClientID
	config   *ClientConfig
	process  *sim.Process
	role     role
	outsider Outsider // in place of a role and links
	links    []*link
	stall    sim.Time // that the next step of a handler takes longer

	firstChoice history.NodeID
	boot        *sim.Timer
	stuckAt     uint64 // the run's progress when its retries began
	stuckSince  sim.Time

	dormant  bool // an autoscaler has no use for it
	stopping bool // it takes no new work
	replaced bool // and a new process starts when it has finished
}

// role is what makes a client a producer or a consumer.
type role interface {
	started()
	died()
	// stop calls Client.exit once its work under way is done.
	stop()
	hasMessages() bool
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
	c.boot = c.process.NewTimer(c.start)
	c.boot.Set(config.Start)
	e.clients = append(e.clients, c)
	return c
}

func (c *Client) start() {
	for _, l := range c.links {
		l.connect()
	}
	c.role.started()
}

// ID returns the client's number in the history.
func (c *Client) ID() history.ClientID { return c.id }

// Process returns the client's process.
func (c *Client) Process() *sim.Process { return c.process }

// Sockets returns the connections that the client has.
func (c *Client) Sockets() []*sim.Socket[amqp.Frame] {
	if c.outsider != nil {
		return c.outsider.Sockets()
	}
	var sockets []*sim.Socket[amqp.Frame]
	for _, l := range c.links {
		sockets = append(sockets, l.socket)
	}
	return slices.DeleteFunc(sockets, func(s *sim.Socket[amqp.Frame]) bool { return s == nil })
}

// HasMessages reports whether the client has any unfinished, or anything in flight.
func (c *Client) HasMessages() bool {
	if c.outsider != nil {
		return c.outsider.HasMessages()
	}
	return c.role.hasMessages() || slices.ContainsFunc(c.links, func(l *link) bool { return l.online && l.socket.InFlight() })
}

// Stall makes the next step of a handler take longer.
func (c *Client) Stall(by sim.Time) { c.stall += by }

// Crash kills the process, with all that it held in memory.
func (c *Client) Crash() {
	if c.outsider != nil {
		c.outsider.Crash()
		return
	}
	c.process.Kill()
	for _, l := range c.links {
		l.noteUnsubscribed()
		l.socket, l.online, l.tried, l.asleep, l.overslept = nil, false, 0, false, false
	}
	c.stopping, c.replaced, c.stall = false, false, 0
	c.role.died()
}

// Stop lets the process finish what it is doing, and then end.
func (c *Client) Stop() {
	if c.outsider != nil {
		c.outsider.Stop()
		return
	}
	c.stopping, c.replaced = true, false
	c.role.stop()
}

// Restart starts a new process in place of the old, which may finish stopping and is otherwise killed.
func (c *Client) Restart() {
	if c.outsider != nil {
		c.outsider.Restart()
		return
	}
	if c.replaced = c.stopping; c.replaced {
		return
	}
	c.Crash()
	if c.process.Start(); !c.dormant {
		c.boot.Set(c.config.Start)
	}
}

func (c *Client) exit() {
	for _, socket := range c.Sockets() {
		socket.Send(&amqp.Frame{Method: amqp.ConnectionClose}, amqp.MethodSize)
	}
	replaced := c.replaced || c.dormant
	c.Crash()
	if replaced {
		c.Restart()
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

func (c *Client) note(kind history.Kind, message history.MessageID) *history.Event {
	event := c.env.Recorder.Add(kind)
	event.Client, event.Message = c.id, message
	return event
}

// nextTick returns the first multiple of an interval from a time on, as a scheduled job would run at.
func nextTick(from, every sim.Time) sim.Time { return (from + every - 1).Truncate(every) }
