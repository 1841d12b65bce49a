// Package raft is Raft as RabbitMQ runs it: no heartbeats, since an election starts only when a failure
// detector gives up on the leader. It must know nothing of what the commands mean.
package raft

import (
	"github.com/warren/warren/sim"
	"github.com/warren/warren/sim/deque"
	"github.com/warren/warren/sim/history"
)

// Entry is a place in the log. One that a leader adds for its own ends has the zero command.
type Entry[C any] struct {
	Term    uint64
	Command C
}

// Position identifies an entry.
type Position struct{ Term, Index uint64 }

// Before reports whether a log that ends here is less up to date than one that ends at other.
func (p Position) Before(other Position) bool {
	return p.Term < other.Term || p.Term == other.Term && p.Index < other.Index
}

// Host is what a member runs on. Messages to a reachable member must arrive in order, or it must become unreachable.
type Host[C any] interface {
	// Send hands a message over, to end in Receive.
	Send(to history.NodeID, message *Message[C])
	// SendSnapshot sends the state as applied so far, to end in Install.
	SendSnapshot(to history.NodeID, term uint64, at Position)
	Apply(command *C)
	// LeadingChanged is called when the member has become leader, or has ceased to be.
	LeadingChanged()
	// WantFlush asks for a call of Flush once the host has done what it is doing.
	WantFlush()
	NewTimer(fire func()) *sim.Timer
	// WriteTime draws how long it takes to make entries safe.
	WriteTime() sim.Time
}

// Config describes a member.
type Config[C any] struct {
	ID      history.NodeID
	Members []history.NodeID // ID included
	// Founder leads the first term. With none, this member replaces one that lost its disk, and has no say until
	// it has caught up: it has forgotten what it promised.
	Founder history.NodeID
	Random  sim.Rand
	Pool    *Pool[C]
}

type role uint8

const (
	stopped role = iota
	follower
	canvassing // asks whether it would get votes, which disturbs nobody
	candidate
	leading
)

// Member is one replica of a log.
type Member[C any] struct {
	config Config[C]
	host   Host[C]

	// What is on disk. The host's state, as of applied, is too.
	term     uint64
	votedFor history.NodeID
	learner  bool
	base     Position // of the entry before the log's first
	log      deque.Deque[Entry[C]]
	synced   uint64
	applied  uint64

	role     role
	leader   history.NodeID
	commit   uint64
	peers    []peer
	election *sim.Timer
	write    *sim.Timer
	writing  uint64 // the index that the write under way reaches
	dirty    bool

	agreed   uint64 // a follower's log is its leader's up to here
	reported uint64
	shared   uint64 // every member has the log up to here
}

type peer struct {
	id                   history.NodeID
	reachable, suspected bool
	granted              bool
	progress
}

// New returns a member that is stopped, and can reach nobody.
func New[C any](config Config[C], host Host[C]) *Member[C] {
	m := &Member[C]{config: config, host: host, learner: config.Founder == 0}
	for _, id := range config.Members {
		if id != config.ID {
			m.peers = append(m.peers, peer{id: id})
		}
	}
	m.election, m.write = host.NewTimer(m.canvass), host.NewTimer(m.written)
	if !m.learner {
		m.term, m.votedFor, m.leader = 1, config.Founder, config.Founder
		m.rebase(Position{1, 1}) // the founders' state, which a learner can get only as a snapshot
	}
	return m
}

// Start runs a stopped member, which can reach some of the others.
func (m *Member[C]) Start(reachable func(history.NodeID) bool) {
	m.role = follower
	for i := range m.peers {
		p := &m.peers[i]
		*p = peer{id: p.id, reachable: reachable(p.id)}
	}
	if m.leader == m.config.ID {
		m.lead()
		return
	}
	m.broadcast(hello)
	if len(m.peers) == 0 {
		m.canvass()
	}
	m.watchLeader()
}

// Stop ends a member. Unless it has time to finish writing, it loses what it had not made safe.
func (m *Member[C]) Stop(finishWriting bool) {
	if finishWriting {
		m.synced = m.lastIndex()
	}
	m.truncate(m.synced)
	m.election.Stop()
	m.write.Stop()
	m.role, m.leader, m.dirty, m.commit = stopped, 0, false, m.applied
	m.agreed, m.reported = 0, 0
}

// Running reports whether the member has been started and not stopped.
func (m *Member[C]) Running() bool { return m.role != stopped }

// Leading reports whether the member takes itself for the leader.
func (m *Member[C]) Leading() bool { return m.role == leading }

// Votes reports whether the member has a say.
func (m *Member[C]) Votes() bool { return !m.learner }

// Term returns the latest term that the member knows of.
func (m *Member[C]) Term() uint64 { return m.term }

// Last returns the end of the log.
func (m *Member[C]) Last() Position { return m.position(m.lastIndex()) }

func (m *Member[C]) lastIndex() uint64 { return m.base.Index + uint64(m.log.Len()) }

// EachUnapplied visits the commands that are in the log and not yet in the host's state.
func (m *Member[C]) EachUnapplied(visit func(*C)) {
	for index := m.applied + 1; index <= m.lastIndex(); index++ {
		visit(&m.entry(index).Command)
	}
}

func (m *Member[C]) rebase(at Position) {
	m.log.Truncate(0)
	m.write.Stop()
	m.base, m.synced, m.applied, m.commit, m.shared = at, at.Index, at.Index, at.Index, 0
}

func (m *Member[C]) entry(index uint64) *Entry[C] { return m.log.At(int(index - m.base.Index - 1)) }

func (m *Member[C]) position(index uint64) Position {
	if index == m.base.Index {
		return m.base
	}
	return Position{m.entry(index).Term, index}
}

func (m *Member[C]) truncate(last uint64) {
	m.log.Truncate(int(last - m.base.Index))
	m.synced, m.writing = min(m.synced, last), min(m.writing, last)
}

func (m *Member[C]) peer(id history.NodeID) *peer {
	for i := range m.peers {
		if m.peers[i].id == id {
			return &m.peers[i]
		}
	}
	return nil
}

// hasMajority counts this member, if with is true, and the peers that are counted.
func (m *Member[C]) hasMajority(with bool, counted func(*peer) bool) bool {
	count := 0
	if with {
		count++
	}
	for i := range m.peers {
		if counted(&m.peers[i]) {
			count++
		}
	}
	return 2*count > len(m.peers)+1
}
