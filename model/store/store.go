// Package store is the database and the cache that applications keep their state in. Each operation is
// atomic at the moment it is called; the caller spends the time. It must know nothing of messages.
package store

import "github.com/warren/warren/sim"

// Server is what a database and a cache have in common: how long a call takes, and how it can fail.
type Server struct {
	Latency  sim.Time
	outages  int
	timeouts int
	random   sim.Rand
}

// Call is how one call to a server goes.
type Call struct {
	Executes bool // the server carries it out
	Answered bool // the caller hears that it did
}

// NewServer returns a healthy server.
func NewServer(latency sim.Time, random sim.Rand) Server {
	return Server{Latency: latency, random: random}
}

// Call draws the fate of a call made now.
func (s *Server) Call() Call {
	switch {
	case s.outages > 0:
		return Call{}
	case s.timeouts > 0:
		return Call{Executes: s.random.IntN(2) == 0}
	}
	return Call{Executes: true, Answered: true}
}

// AddOutages changes the number of reasons why the server is unreachable.
func (s *Server) AddOutages(count int) { s.outages += count }

// AddTimeouts changes the number of reasons why calls time out, carried out or not.
func (s *Server) AddTimeouts(count int) { s.timeouts += count }
