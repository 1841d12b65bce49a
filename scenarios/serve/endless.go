package serve

import (
	"math"
	"time"

	"github.com/warren/warren/model/amqp"
	"github.com/warren/warren/model/broker"
	"github.com/warren/warren/model/outside"
	"github.com/warren/warren/sim"
	"github.com/warren/warren/sim/history"
)

const (
	sweepGrowth   = 32 << 20 // the least that memory grows between two sweeps, when far from its limit
	sweepInterval = 5 * time.Second
	alarmInterval = 250 * time.Millisecond // between sweeps while the alarm is up
)

// endless is a cluster that can run for ever: it keeps no history, and its network and disks take no time and never fail.
type endless struct {
	server    *Server
	kernel    *sim.Kernel
	cluster   *broker.Cluster
	clients   *sim.Process
	published func(*amqp.Content) // or nil

	memoryLimit int64
	sweepAbove  int64
	sweepAt     sim.Time
	alarmed     bool
}

// New starts a cluster with no faults, which raises the memory alarm at a limit. Close must follow.
func New(config broker.Config, memoryLimit int64) *Server {
	return newEndless(config, memoryLimit, nil)
}

func newEndless(config broker.Config, memoryLimit int64, published func(*amqp.Content)) *Server {
	s, now := newServer(config.Topology.Profile()), time.Now()
	config.Disk, config.PublishTime, config.Epoch = sim.DiskSpeed{}, 0, amqp.Timestamp(now.Unix())
	kernel := sim.NewKernel(uint64(now.UnixNano()))
	network := sim.NewNetwork(kernel, sim.LinkSpeed{BytesPerSecond: math.MaxInt64})
	s.model = &endless{
		server: s, kernel: kernel, clients: network.NewProcess("clients"), memoryLimit: memoryLimit, published: published,
		cluster: broker.NewCluster(config, network, history.NewRecorder(kernel), &amqp.Contents{}),
	}
	s.started = now.Add(-time.Duration(now.Nanosecond())) // so that virtual seconds are the wall's
	s.do(func() {})
	return s
}

func (e *endless) advance(to sim.Time) { e.kernel.RunUntil(to) }

func (e *endless) rest(now sim.Time) (sim.Time, bool) {
	if now >= e.sweepAt || e.cluster.Unswept() > e.sweepAbove {
		e.sweep(now)
	}
	next, pending := e.kernel.Next()
	if e.alarmed && (!pending || e.sweepAt < next) {
		return e.sweepAt, true
	}
	return next, pending
}

// sweep frees the messages that are gone, and blocks publishers while the rest take too much.
func (e *endless) sweep(now sim.Time) {
	e.cluster.Sweep(func(keep func(amqp.ContentID)) {
		for c := range e.server.connections {
			c.listContents(keep)
		}
	})
	held := e.cluster.Contents().Bytes()
	e.sweepAt, e.sweepAbove = now+sweepInterval, min(held+max(held, sweepGrowth), max(e.memoryLimit, held+e.memoryLimit/16))
	if over := held > e.memoryLimit; over != e.alarmed {
		shortages := -1
		if e.alarmed = over; over {
			shortages = 1
		}
		e.cluster.Node(1).AddShortage(broker.Memory, shortages)
		e.kernel.RunUntil(now)
	}
	if e.alarmed {
		e.sweepAt = now + alarmInterval
	}
}

func (*endless) admit(node history.NodeID) history.NodeID { return max(1, node) }

func (e *endless) dial(node history.NodeID, peer outside.Peer, _ sim.Time) link {
	l := &directLink{e, e.cluster.Node(node).Dial(e.clients, 0, 0), peer}
	l.socket.Handle(l)
	return l
}

// directLink passes frames on unseen.
type directLink struct {
	*endless
	socket *sim.Socket[amqp.Frame]
	peer   outside.Peer
}

func (l *directLink) Send(frame *amqp.Frame, content *amqp.Content) {
	if content != nil && l.published != nil {
		l.published(content)
	}
	if content != nil && !l.socket.Closed() {
		frame.Message.Content = l.cluster.Contents().Add(content)
	}
	l.socket.Send(frame, 0)
}

// Close lets go of the peer, which a timer or a stale slot in the model would otherwise keep for a while.
func (l *directLink) Close() {
	l.socket.Close()
	l.peer = nil
}

// Receive implements sim.Handler.
func (l *directLink) Receive(frame *amqp.Frame) {
	var content *amqp.Content
	if id := frame.Message.Content; id != 0 {
		content = l.cluster.Contents().Get(id)
	}
	l.peer.Deliver(frame, content)
}

// Disconnected implements sim.Handler.
func (l *directLink) Disconnected() { l.peer.Disconnected() }
