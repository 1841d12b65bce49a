package raft

import "github.com/warren/warren/sim/history"

type kind uint8

const (
	hello kind = iota + 1 // a member has started
	askPreVote
	preVote
	askVote
	vote
	probe // an append that always gets an answer
	appendEntries
	appended
)

// Message goes from one member to another.
type Message[C any] struct {
	Term    uint64
	Entries []Entry[C]

	kind    kind
	yes     bool
	at      Position // of a candidate's last entry, or of the one before Entries
	index   uint64   // how far the leader has applied, or a follower's log is safe
	shared  uint64
	learner bool // the sender has no say; from a leader, the receiver may have one now
}

// Pool reuses messages. The zero value is empty.
type Pool[C any] struct{ free []*Message[C] }

// Get returns an empty message.
func (p *Pool[C]) Get() *Message[C] {
	last := len(p.free) - 1
	if last < 0 {
		return &Message[C]{}
	}
	message := p.free[last]
	p.free = p.free[:last]
	return message
}

// Put takes back a message that nothing refers to any more.
func (p *Pool[C]) Put(message *Message[C]) {
	*message = Message[C]{Entries: message.Entries[:0]}
	p.free = append(p.free, message)
}

func (m *Member[C]) message(k kind) *Message[C] {
	message := m.config.Pool.Get()
	message.kind, message.Term = k, m.term
	return message
}

func (m *Member[C]) broadcast(k kind) {
	for i := range m.peers {
		if p := &m.peers[i]; p.reachable {
			message := m.message(k)
			message.at = m.Last()
			m.host.Send(p.id, message)
		}
	}
}

// Receive handles a message from another member, and puts it back in the pool.
func (m *Member[C]) Receive(from history.NodeID, message *Message[C]) {
	defer m.config.Pool.Put(message)
	if m.role == stopped {
		return
	}
	m.observe(message.Term)
	p, current := m.peer(from), message.Term == m.term
	switch message.kind {
	case hello:
		m.meet(p)
	case askPreVote, askVote:
		m.consider(p, message)
	case preVote, vote:
		if asked := message.kind == preVote && m.role == canvassing || message.kind == vote && m.role == candidate; asked && current && message.yes {
			p.granted = true
			m.countVotes()
		}
	case probe, appendEntries:
		if current {
			m.follow(from, message)
		} else {
			m.host.Send(from, m.message(appended)) // for its term
		}
	case appended:
		if current && m.role == leading {
			m.hearFrom(p, message)
		}
	}
}
