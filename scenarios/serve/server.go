// Package serve runs the broker model in real time, for real AMQP 0-9-1 clients. It is the only place where the
// model meets goroutines and a wall clock, and must know nothing of what the broker does with a method.
package serve

import (
	"math"
	"net"
	"sync"
	"time"

	"github.com/warren/warren/model/amqp"
	"github.com/warren/warren/model/broker"
	"github.com/warren/warren/model/version"
	"github.com/warren/warren/sim"
	"github.com/warren/warren/sim/history"
)

// DefaultMemoryLimit is how many bytes of messages a server holds before it raises the memory alarm.
const DefaultMemoryLimit = 2 << 30

const (
	sweepGrowth   = 32 << 20 // the least that memory grows between two sweeps, when far from its limit
	sweepInterval = 5 * time.Second
	alarmInterval = 250 * time.Millisecond // between sweeps while the alarm is up
)

// Server is a cluster whose clock follows the wall's. Its network and disks take no time, and never fail.
type Server struct {
	profile *version.Profile
	serving sync.WaitGroup

	mutex       sync.Mutex // over the model, and each connection's queue of frames
	kernel      *sim.Kernel
	cluster     *broker.Cluster
	clients     *sim.Process
	started     time.Time
	wake        *time.Timer
	wakeAt      sim.Time
	connections map[*connection]bool
	closed      bool

	memoryLimit int64
	sweepAbove  int64
	sweepAt     sim.Time
	alarmed     bool
}

// New starts a cluster. Close must follow.
func New(config broker.Config, memoryLimit int64) *Server {
	started := time.Now()
	config.Disk, config.PublishTime, config.Epoch = sim.DiskSpeed{}, 0, amqp.Timestamp(started.Unix())
	kernel := sim.NewKernel(uint64(started.UnixNano()))
	network := sim.NewNetwork(kernel, sim.LinkSpeed{BytesPerSecond: math.MaxInt64})
	s := &Server{
		profile: config.Topology.Profile(), kernel: kernel, clients: network.NewProcess("clients"),
		cluster:     broker.NewCluster(config, network, history.NewRecorder(kernel), &amqp.Contents{}),
		started:     started.Add(-time.Duration(started.Nanosecond())), // so that virtual seconds are the wall's
		connections: map[*connection]bool{}, memoryLimit: memoryLimit,
	}
	s.wake = time.AfterFunc(math.MaxInt64, func() { s.do(func() { s.wakeAt = 0 }) })
	s.do(func() {})
	return s
}

// do runs the model up to now, then work, then all that follows from that at once.
func (s *Server) do(work func()) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	now := time.Since(s.started)
	s.kernel.RunUntil(now)
	work()
	s.kernel.RunUntil(now)
	if now >= s.sweepAt || s.cluster.Unswept() > s.sweepAbove {
		s.sweep(now)
	}
	next, pending := s.kernel.Next()
	if s.alarmed && (!pending || s.sweepAt < next) {
		next, pending = s.sweepAt, true
	}
	if pending && !s.closed && (s.wakeAt == 0 || next < s.wakeAt) {
		s.wakeAt = next
		s.wake.Reset(next - time.Since(s.started))
	}
}

// sweep frees the messages that are gone, and blocks publishers while the rest take too much.
func (s *Server) sweep(now sim.Time) {
	s.cluster.Sweep(func(keep func(amqp.ContentID)) {
		for c := range s.connections {
			c.listContents(keep)
		}
	})
	held := s.cluster.Contents().Bytes()
	s.sweepAt, s.sweepAbove = now+sweepInterval, min(held+max(held, sweepGrowth), max(s.memoryLimit, held+s.memoryLimit/16))
	if over := held > s.memoryLimit; over != s.alarmed {
		s.alarmed = over
		s.cluster.Node(1).AddShortage(broker.Memory, map[bool]int{true: 1, false: -1}[over])
		s.kernel.RunUntil(now)
	}
	if s.alarmed {
		s.sweepAt = now + alarmInterval
	}
}

// accept serves a client of a node, in the background.
func (s *Server) accept(node int, socket net.Conn) {
	c := newConnection(s, socket)
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.closed {
		_ = socket.Close() // nothing was written
		return
	}
	s.connections[c] = true
	s.serving.Go(func() { c.serve(s.cluster.Nodes()[node-1]) })
}

// Close tells every client that the broker is shutting down, and returns once all are gone.
func (s *Server) Close() {
	s.do(func() {
		s.closed = true
		s.wake.Stop()
		for c := range s.connections {
			c.shutDown()
		}
	})
	s.serving.Wait()
}
