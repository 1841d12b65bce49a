package sim_test

import (
	"testing"
	"time"

	"github.com/warren/warren/sim"
)

const (
	latency     = time.Millisecond
	slowestTrip = latency + latency/2
)

var heartbeat = sim.Heartbeat{Interval: 5 * time.Second, Soonest: 20 * time.Second, Latest: 30 * time.Second}

// pair is two processes and one connection, on which each end sends the numbers from zero up.
type pair struct {
	*sim.Kernel
	network        *sim.Network
	client, server *end
}

type end struct {
	*sim.Socket[int]
	kernel       *sim.Kernel
	process      *sim.Process
	sent         int
	received     []int
	lost         []int
	lastArrival  sim.Time
	disconnected []sim.Time
	heardLate    bool // received a frame after it had closed
}

func newPair(seed uint64) *pair {
	p := &pair{Kernel: sim.NewKernel(seed)}
	p.network = sim.NewNetwork(p.Kernel, sim.LinkSpeed{Latency: latency, BytesPerSecond: 1_000_000})
	p.connect(p.network.NewProcess("client"), p.network.NewProcess("server"))
	return p
}

func (p *pair) connect(client, server *sim.Process) {
	near, far := sim.Connect[int](client, server)
	p.client, p.server = &end{Socket: near, kernel: p.Kernel, process: client}, &end{Socket: far, kernel: p.Kernel, process: server}
	for _, e := range []*end{p.client, p.server} {
		e.Handle(e)
		e.Lost = func(frame *int) { e.lost = append(e.lost, *frame) }
	}
}

func (p *pair) wait(span sim.Time) { p.RunUntil(p.Now() + span) }

func (e *end) send(size int) {
	frame := e.sent
	e.sent++
	e.Send(&frame, size)
}

func (e *end) Receive(frame *int) {
	e.received, e.lastArrival = append(e.received, *frame), e.kernel.Now()
	e.heardLate = e.heardLate || e.Closed()
}

func (e *end) Disconnected() { e.disconnected = append(e.disconnected, e.kernel.Now()) }

func (e *end) expectFrames(t *testing.T, want int) {
	t.Helper()
	if len(e.received) != want {
		t.Errorf("the %s received %v, want %d frames", e.process.Name(), e.received, want)
	}
}

func (e *end) expectConnected(t *testing.T) {
	t.Helper()
	if e.Closed() || len(e.disconnected) > 0 {
		t.Errorf("the %s is closed, and was told at %v", e.process.Name(), e.disconnected)
	}
}

func (e *end) expectDisconnected(t *testing.T, soonest, latest sim.Time) {
	t.Helper()
	if len(e.disconnected) != 1 {
		t.Fatalf("the %s was told of a disconnection at %v, want once", e.process.Name(), e.disconnected)
	}
	expectBetween(t, "the disconnection", e.disconnected[0], soonest, latest)
}

func expectBetween(t *testing.T, what string, got, low, high sim.Time) {
	t.Helper()
	if got < low || got > high {
		t.Errorf("%s: got %v, want %v to %v", what, got, low, high)
	}
}
