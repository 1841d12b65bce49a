// Package serve runs the broker model by a clock, for real AMQP 0-9-1 clients. It is the only place where the
// model meets goroutines and a wall clock, and must know nothing of what the broker does with a method.
package serve

import (
	"fmt"
	"math"
	"net"
	"sync"
	"time"

	"github.com/warren/warren/model/amqp"
	"github.com/warren/warren/model/outside"
	"github.com/warren/warren/model/version"
	"github.com/warren/warren/sim"
	"github.com/warren/warren/sim/history"
)

// DefaultMemoryLimit is how many bytes of messages a server holds.
const DefaultMemoryLimit = 2 << 30

// Server is a cluster whose clock follows the wall's, or that of the testing/synctest bubble that it is in.
type Server struct {
	profile *version.Profile
	serving sync.WaitGroup

	mutex       sync.Mutex // over the model, and each connection's queue of frames
	model       backend
	started     time.Time // zero until its clock starts
	wake        *time.Timer
	wakeAt      sim.Time
	connections map[*connection]bool
	closed      bool
	panicked    func(problem string) // if the server is to outlive a panic of the model's
}

// backend is the model behind a server.
type backend interface {
	advance(to sim.Time)
	// rest follows all work, and returns when there is next something to do.
	rest(now sim.Time) (next sim.Time, pending bool)
	// admit returns the node that a connection to one gets to, or zero if that does not answer.
	admit(node history.NodeID) history.NodeID
	dial(node history.NodeID, peer outside.Peer, heartbeat sim.Time) link
}

// link is the model's end of a connection.
type link interface {
	Send(frame *amqp.Frame, content *amqp.Content)
	Close()
}

func newServer(profile *version.Profile) *Server {
	s := &Server{profile: profile, connections: map[*connection]bool{}}
	s.wake = time.AfterFunc(math.MaxInt64, func() { s.do(func() { s.wakeAt = 0 }) })
	return s
}

func (s *Server) now() sim.Time {
	if s.started.IsZero() {
		return 0
	}
	return time.Since(s.started)
}

// do runs the model up to now, then work, then all that follows from that at once.
func (s *Server) do(work func()) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.panicked != nil {
		defer func() {
			if problem := recover(); problem != nil {
				s.panicked(fmt.Sprint(problem))
			}
		}()
	}
	now := s.now()
	s.model.advance(now)
	work()
	s.model.advance(now)
	if next, pending := s.model.rest(now); pending && !s.closed && !s.started.IsZero() && (s.wakeAt == 0 || next < s.wakeAt) {
		s.wakeAt = next
		s.wake.Reset(next - s.now())
	}
}

// accept serves a client of a node in the background, and reports whether the node answers. Node zero is any that does.
func (s *Server) accept(node history.NodeID, socket net.Conn) (accepted bool) {
	s.do(func() {
		if s.started.IsZero() {
			s.started = time.Now()
		}
		if node = s.model.admit(node); s.closed || node == 0 {
			_ = socket.Close() // nothing was written
			return
		}
		c := newConnection(s, socket)
		s.connections[c], accepted = true, true
		s.serving.Go(func() { c.serve(node) })
	})
	return accepted
}

// Close tells every client that the broker is shutting down, and returns once all are gone.
func (s *Server) Close() { s.closeWith((*connection).shutDown) }

func (s *Server) closeWith(end func(*connection)) {
	s.do(func() {
		s.closed = true
		s.wake.Stop()
		for c := range s.connections {
			end(c)
		}
	})
	s.serving.Wait()
}
