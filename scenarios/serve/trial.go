package serve

import (
	"fmt"
	"net"
	"net/url"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/warren/warren/model/amqp"
	"github.com/warren/warren/model/outside"
	"github.com/warren/warren/sim"
	"github.com/warren/warren/sim/history"
)

// Trial is a server for one seed, with its faults and its history. Its clock starts at the first connection.
type Trial struct {
	*Server
	run         *outside.Run
	memoryLimit int64
	clock       atomic.Int64
}

// NewTrial returns a server for a run, which is abandoned if all its messages together take more than a limit.
func NewTrial(run *outside.Run, memoryLimit int64) *Trial {
	topology, _ := run.Cluster().Node(1).Topology()
	t := &Trial{Server: newServer(topology.Profile()), run: run, memoryLimit: memoryLimit}
	t.model, t.panicked = t, func(problem string) { run.Kernel().Abandon("met a bug in Warren (" + problem + ")") }
	return t
}

func (t *Trial) advance(to sim.Time) {
	if !t.started.IsZero() {
		t.run.Advance(to)
		t.clock.Store(int64(to))
	}
}

// Clock returns how far the run has got. It may be called from outside the testing/synctest bubble that the trial is in.
func (t *Trial) Clock() time.Duration { return time.Duration(t.clock.Load()) }

func (t *Trial) rest(sim.Time) (sim.Time, bool) {
	kernel := t.run.Kernel()
	if t.run.Cluster().Contents().Bytes() > t.memoryLimit {
		kernel.Abandon(fmt.Sprintf("published over %d MiB, all of which it has to keep", t.memoryLimit>>20))
	}
	next, pending := kernel.Next()
	return next, pending && !t.run.Stopped()
}

func (t *Trial) admit(node history.NodeID) history.NodeID { return t.run.Admit(node) }

func (t *Trial) dial(node history.NodeID, peer outside.Peer, heartbeat sim.Time) link {
	return t.run.Dial(node, peer, heartbeat)
}

// URL returns that of the scenario's vhost at an address.
func (t *Trial) URL(address string) string {
	path := "/"
	if vhost := t.run.Vhost(); vhost != "/" {
		path += url.PathEscape(vhost)
	}
	return "amqp://" + amqp.User + ":" + amqp.User + "@" + address + path
}

// Connect returns a connection in memory to a node or, for zero, to any that answers.
func (t *Trial) Connect(node history.NodeID) (net.Conn, error) {
	near, far := newPipe()
	if !t.accept(node, far) {
		return nil, &net.OpError{Op: "dial", Net: "tcp", Addr: near.RemoteAddr(), Err: syscall.ECONNREFUSED}
	}
	return near, nil
}

// Report puts a report in the history.
func (t *Trial) Report(report outside.Report) { t.do(func() { t.run.Report(report) }) }

// Left returns how much longer the run must go on if nothing more happens.
func (t *Trial) Left(waits outside.Waits, state outside.State) (left time.Duration) {
	t.do(func() {
		if t.started.IsZero() { // a program that never connects must not be waited for without end
			t.started = time.Now()
			t.run.Advance(0)
		}
		left = t.run.Left(waits, state)
	})
	return left
}

// Connected reports whether the clock has started.
func (t *Trial) Connected() (connected bool) {
	t.do(func() { connected = !t.started.IsZero() })
	return connected
}

// End closes the history, but for reports.
func (t *Trial) End(state outside.State) { t.do(func() { t.run.End(state) }) }

// HangUp drops every connection without a word, and returns once all are gone.
func (t *Trial) HangUp() {
	t.closeWith(func(c *connection) {
		c.end()
		c.hangUp()
	})
}
