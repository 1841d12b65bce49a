// Package store is the database and the cache that applications keep their state in. Each operation is
// atomic at the moment it is called; the caller spends the time. It must know nothing of messages.
package store

import (
	"github.com/warren/warren/sim"
	"github.com/warren/warren/sim/deque"
)

// Config describes a database or a cache. The tags are the keys of a scenario file.
type Config struct {
	Latency     sim.Time `yaml:"latency" default:"10us" doc:"The time of one call"`
	Connections int      `yaml:"connections" usual:"no limit" doc:"Calls that each shard serves at once. The rest wait in line"`
	Timeout     sim.Time `yaml:"timeout" usual:"none" doc:"A call that would wait longer for a connection fails after this long"`
	Shards      int      `yaml:"shards" default:"1" doc:"Separate servers. A key, or a unique index, holds only within one"`
}

// Server is what a database and a cache have in common: how long a call takes, and how it can fail.
type Server struct {
	Config
	outages  int
	timeouts int
	random   sim.Rand
	pools    []deque.Deque[sim.Time] // by shard: when each busy connection will be free
}

// Call is how one call to a server goes.
type Call struct {
	Executes bool // the server carries it out
	Answered bool // the caller hears that it did
}

// NewServer returns a healthy server.
func NewServer(config Config, random sim.Rand) Server {
	return Server{Config: config, random: random, pools: make([]deque.Deque[sim.Time], config.Shards)}
}

// Book takes a place in line for a call, and returns how long it waits for a connection, and whether it gets one.
func (s *Server) Book(now sim.Time, shard int) (wait sim.Time, served bool) {
	if s.Connections == 0 {
		return 0, true
	}
	pool := &s.pools[shard]
	if pool.Len() == s.Connections {
		if wait = max(0, *pool.Front()-now); s.Timeout > 0 && wait > s.Timeout {
			return s.Timeout, false
		}
		pool.DropFront()
	}
	pool.Push(now + wait + s.Latency)
	return wait, true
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
