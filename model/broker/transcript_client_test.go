package broker_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/warren/warren/model/amqp"
	"github.com/warren/warren/model/broker"
	"github.com/warren/warren/model/topology"
	"github.com/warren/warren/model/version"
	"github.com/warren/warren/sim"
	"github.com/warren/warren/sim/history"
)

// transcriptPause is how long the recording client let the broker go quiet after each step.
const transcriptPause = 15 * time.Millisecond

type transcriptPlayer struct {
	t           *testing.T
	kernel      *sim.Kernel
	process     *sim.Process
	cluster     *broker.Cluster
	connections map[string]*transcriptConnection
	tags        map[string]amqp.ConsumerTag
	published   history.MessageID
}

type transcriptConnection struct {
	player   *transcriptPlayer
	socket   *sim.Socket[amqp.Frame]
	channels []*transcriptChannel // by number; zero is the connection's own
	named    map[string]*transcriptChannel
}

type transcriptChannel struct {
	*transcriptConnection
	number     uint16
	closed     bool
	failure    string
	reply      *amqp.Frame
	notices    []string // returns and confirms, in wire order
	deliveries map[amqp.ConsumerTag][]amqp.Frame
	latestTag  map[string]uint64 // by body
}

func transcriptNewPlayer(t *testing.T, profile *version.Profile) *transcriptPlayer {
	kernel := sim.NewKernel(1)
	network := sim.NewNetwork(kernel, sim.LinkSpeed{Latency: 100 * time.Microsecond, BytesPerSecond: 1e8})
	empty := topology.New(profile)
	empty.AddVhost("/")
	config := broker.Config{Topology: empty, Nodes: 1, NetTickTime: time.Minute, DiskSync: time.Millisecond}
	return &transcriptPlayer{
		t: t, kernel: kernel, process: network.NewProcess("client"),
		cluster:     broker.NewCluster(config, network, history.NewRecorder(kernel), &amqp.Contents{}),
		connections: map[string]*transcriptConnection{}, tags: map[string]amqp.ConsumerTag{},
	}
}

func (p *transcriptPlayer) wait(span sim.Time) { p.kernel.RunUntil(p.kernel.Now() + span) }

func (p *transcriptPlayer) tag(name string) amqp.ConsumerTag {
	if p.tags[name] == 0 {
		p.tags[name] = amqp.ConsumerTag(len(p.tags) + 1)
	}
	return p.tags[name]
}

func (p *transcriptPlayer) channel(connection, name string) *transcriptChannel {
	c := p.connections[connection]
	if c == nil || c.socket.Closed() {
		c = &transcriptConnection{player: p, socket: p.cluster.Node(1).Dial(p.process, 1, 0), named: map[string]*transcriptChannel{}}
		p.connections[connection] = c
		c.socket.Handle(c)
		c.addChannel().call(amqp.Frame{Method: amqp.ConnectionOpen, Args: &amqp.Args{Vhost: "/"}})
	}
	if ch := c.named[name]; ch == nil || ch.closed {
		c.named[name] = c.addChannel()
		c.named[name].call(amqp.Frame{Method: amqp.ChannelOpen})
	}
	return c.named[name]
}

func (c *transcriptConnection) addChannel() *transcriptChannel {
	ch := &transcriptChannel{
		transcriptConnection: c, number: uint16(len(c.channels)),
		deliveries: map[amqp.ConsumerTag][]amqp.Frame{}, latestTag: map[string]uint64{},
	}
	c.channels = append(c.channels, ch)
	return ch
}

func (c *transcriptConnection) Disconnected() {}

func (c *transcriptConnection) Receive(frame *amqp.Frame) {
	ch := c.channels[frame.Channel]
	if frame.Method == amqp.BasicDeliver || frame.Method == amqp.BasicGetOK {
		ch.latestTag[string(c.player.content(frame).Body)] = frame.Tag
	}
	switch frame.Method {
	case amqp.ConnectionClose:
		for _, each := range c.channels {
			each.fail("connection-error", frame.Args.Error)
		}
	case amqp.ChannelClose:
		ch.fail("channel-error", frame.Args.Error)
		c.socket.Send(&amqp.Frame{Method: amqp.OK, Channel: ch.number}, amqp.MethodSize)
	case amqp.BasicDeliver, amqp.BasicCancel:
		ch.deliveries[frame.Consumer] = append(ch.deliveries[frame.Consumer], *frame)
	case amqp.BasicReturn:
		ch.notices = append(ch.notices, "return 312 NO_ROUTE")
	case amqp.BasicAck:
		ch.notices = append(ch.notices, "ack")
	case amqp.BasicNack:
		ch.notices = append(ch.notices, "nack")
	default:
		reply := *frame
		ch.reply = &reply
	}
}

func (ch *transcriptChannel) fail(scope string, err *amqp.Error) {
	ch.closed, ch.failure = true, fmt.Sprintf("%s %d %s", scope, int(err.Code), err.Code)
}

func (ch *transcriptChannel) send(frame amqp.Frame) {
	frame.Channel = ch.number
	ch.socket.Send(&frame, amqp.MethodSize)
	ch.player.wait(transcriptPause)
}

// call returns the broker's answer, which is an empty frame if that is an error.
func (ch *transcriptChannel) call(frame amqp.Frame) *amqp.Frame {
	ch.reply = nil
	ch.send(frame)
	if ch.closed {
		return &amqp.Frame{Args: &amqp.Args{}}
	}
	if ch.reply == nil {
		ch.player.t.Fatalf("no answer to %+v", frame)
	}
	return ch.reply
}
