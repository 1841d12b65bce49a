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

// link is one connection of a client, with one channel, and the reconnecting that keeps it up.
type link struct {
	client *Client
	user   linkUser

	tried   int // nodes that have not answered in this round
	socket  *sim.Socket[amqp.Frame]
	node    history.NodeID
	opened  bool         // the node has answered
	refused bool         // the broker ended the last connection with an error
	blocked bool         // by an alarm
	script  []amqp.Frame // requests to make, each after the answer to the last
	online  bool         // the channel is set up
	timeout *sim.Timer   // for a node that does not answer
	retry   *sim.Timer

	queue       history.QueueID // that it consumes, if any
	connections uint32
	subscribed  bool // only if Env.Detailed

	asleep    bool // a handler has its thread
	overslept bool // and a retry is waiting for that
}

// linkUser is what a link's channel is for.
type linkUser interface {
	setUp() []amqp.Frame
	wentOnline()
	receive(frame *amqp.Frame)
	missed(frame *amqp.Frame)
	wentOffline()
}

func (c *Client) newLink(user linkUser) *link {
	l := &link{client: c, user: user}
	l.timeout, l.retry = c.process.NewTimer(l.hangUp), c.process.NewTimer(l.tryAgain).InBackground()
	c.links = append(c.links, l)
	return l
}

func (l *link) tryAgain() {
	switch {
	case l.asleep:
		l.overslept = true
	case l.socket == nil:
		l.connect()
	default:
		l.perform(l.user.setUp())
	}
}

// retryLater reconnects, or sets the channel up again if the connection is still there.
func (l *link) retryLater() {
	if c := l.client; c.config.Reconnect {
		l.retry.SetAfter(c.retryDelay(c.config.ReconnectDelay))
	}
}

// setAsleep says whether the link's thread is too busy to send heartbeats or to reconnect.
func (l *link) setAsleep(asleep bool) {
	if l.asleep = asleep; l.socket != nil {
		l.socket.Mute(asleep)
	}
	if l.overslept && !asleep {
		l.overslept = false
		l.retry.SetAfter(0)
	}
}

func (l *link) connect() {
	c := l.client
	l.node = history.NodeID((int(c.firstChoice)-1+l.tried)%c.env.Nodes + 1)
	heartbeat := c.config.Heartbeat
	l.socket, l.opened, l.blocked = c.env.Dial(l.node, c.process, c.id, heartbeat), false, false
	l.connections++
	l.socket.Handle(l)
	l.socket.Lost = l.user.missed
	// Client libraries give up after one to two timeouts of silence.
	l.socket.Expect(sim.Heartbeat{Interval: heartbeat / 2, Soonest: heartbeat, Latest: 2 * heartbeat})
	l.timeout.SetAfter(connectTimeout)
	opening := []amqp.Frame{{Method: amqp.ConnectionOpen, Args: &amqp.Args{Vhost: c.config.Vhost}}, {Method: amqp.ChannelOpen}}
	l.perform(slices.Concat(opening, l.user.setUp()))
}

func (l *link) perform(script []amqp.Frame) {
	l.script = script
	if len(script) == 0 {
		l.online = true
		l.user.wentOnline()
		return
	}
	request := script[0] // a copy, as runs share their declarations
	if request.Method == amqp.ConnectionOpen {
		l.socket.Send(&request, amqp.MethodSize)
	} else {
		l.send(&request, amqp.MethodSize)
	}
}

func (l *link) send(frame *amqp.Frame, size int) {
	if frame.Channel = channelNumber; l.client.env.Detailed {
		l.noteSent(frame)
	}
	l.socket.Send(frame, size)
}

// Receive implements sim.Handler.
func (l *link) Receive(frame *amqp.Frame) {
	if l.client.env.Detailed {
		l.noteReceived(frame)
	}
	switch {
	case frame.Method == amqp.OK && len(l.script) > 0:
		l.opened, l.tried = true, 0
		l.timeout.Stop()
		l.perform(l.script[1:])
	case frame.Method == amqp.ChannelClose || frame.Method == amqp.ConnectionClose:
		l.hangUp()
		l.refused = frame.Args.Error.Code != amqp.ConnectionForced
	case frame.Method == amqp.ConnectionBlocked || frame.Method == amqp.ConnectionUnblocked:
		l.blocked = frame.Method == amqp.ConnectionBlocked
	default:
		l.user.receive(frame)
	}
}

func (l *link) hangUp() {
	l.socket.Close()
	l.Disconnected()
}

// Disconnected implements sim.Handler. Like a client with a list of addresses, it tries each node in
// turn, and waits only when it has lost a connection or all have failed.
func (l *link) Disconnected() {
	c := l.client
	l.noteUnsubscribed()
	l.socket, l.script, l.online, l.refused = nil, nil, false, false
	l.timeout.Stop()
	l.retry.Stop()
	if !l.opened {
		if l.tried++; l.tried < c.env.Nodes {
			l.connect()
			return
		}
	}
	l.tried = 0
	if l.retryLater(); l.opened {
		c.note(history.Disconnected, 0).Node = l.node
		l.user.wentOffline()
	}
}

// whyStuck says why a link's user has messages left to publish when nothing more will happen.
func (l *link) whyStuck(unconfirmed int) history.Cause {
	switch {
	case l.blocked:
		return history.Blocked
	case unconfirmed > 0:
		return history.AwaitingConfirm
	case l.online || l.refused:
		return history.AlwaysRefused
	}
	return history.CannotConnect
}
