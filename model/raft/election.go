package raft

import (
	"time"

	"github.com/warren/warren/sim"
	"github.com/warren/warren/sim/history"
)

// Ra's election timeouts: the short one once the leader is known to be gone, and the long one for a vote.
const (
	shortTimeout, shortSpread = 100 * time.Millisecond, 500 * time.Millisecond
	longTimeout, longSpread   = 5 * time.Second, time.Second
)

// SetReachable says whether messages get to a node. One that has restarted must be made unreachable first.
func (m *Member[C]) SetReachable(id history.NodeID, reachable bool) {
	if p := m.peer(id); p != nil && m.role != stopped {
		*p = peer{id: id, reachable: reachable}
		m.meet(p)
	}
}

// SetSuspected says whether a node that is still reachable has been silent for too long.
func (m *Member[C]) SetSuspected(id history.NodeID, suspected bool) {
	if p := m.peer(id); p != nil && m.role != stopped {
		p.suspected = suspected
		m.watchLeader()
	}
}

// meet starts afresh with a peer that has come or gone.
func (m *Member[C]) meet(p *peer) {
	if m.role == leading {
		p.progress = progress{next: m.lastIndex() + 1}
		m.probe(p)
		return
	}
	if m.leader == p.id {
		m.leader = 0
	}
	m.watchLeader()
}

func (p *peer) audible() bool { return p.reachable && !p.suspected }

func (m *Member[C]) hasLeader() bool {
	return m.role == leading || m.leader != 0 && m.peer(m.leader).audible()
}

func (m *Member[C]) watchLeader() {
	if !m.hasLeader() && !m.election.IsSet() {
		m.setElection(shortTimeout, shortSpread)
	}
}

func (m *Member[C]) setElection(least, spread sim.Time) {
	m.election.SetAfter(m.config.Random.Between(least, least+spread))
}

func (m *Member[C]) observe(term uint64) {
	if term <= m.term {
		return
	}
	led := m.role == leading
	m.term, m.votedFor, m.role, m.leader = term, 0, follower, 0
	m.agreed, m.reported = 0, 0
	m.watchLeader()
	if led {
		m.host.LeadingChanged()
	}
}

// canvass asks once. Whatever could change the answer sets the timer again, so a minority falls quiet.
func (m *Member[C]) canvass() {
	if !m.learner && !m.hasLeader() {
		m.ask(canvassing, askPreVote)
	}
}

func (m *Member[C]) ask(as role, question kind) {
	m.role = as
	for i := range m.peers {
		m.peers[i].granted = false
	}
	m.broadcast(question)
	m.countVotes()
}

func (m *Member[C]) countVotes() {
	switch {
	case !m.hasMajority(true, func(p *peer) bool { return p.granted }):
	case m.role == canvassing:
		m.term++
		m.votedFor, m.leader, m.agreed, m.reported = m.config.ID, 0, 0, 0
		m.setElection(longTimeout, longSpread)
		m.ask(candidate, askVote)
	default:
		m.lead()
	}
}

func (m *Member[C]) consider(p *peer, question *Message[C]) {
	current, behind := question.Term == m.term, question.at.Before(m.Last())
	if current && m.leader == p.id {
		m.leader = 0
	}
	answer := m.message(preVote)
	answer.yes = current && !behind && !m.learner
	if question.kind == askPreVote {
		answer.yes = answer.yes && !m.hasLeader()
	} else if answer.kind, answer.yes = vote, answer.yes && (m.votedFor == 0 || m.votedFor == p.id); answer.yes {
		m.votedFor = p.id
		m.setElection(longTimeout, longSpread)
	}
	m.host.Send(p.id, answer)
	if m.role == leading {
		m.meet(p)
	} else if behind {
		m.watchLeader()
	}
}

func (m *Member[C]) lead() {
	m.role, m.leader = leading, m.config.ID
	m.election.Stop()
	for i := range m.peers {
		m.meet(&m.peers[i])
	}
	m.host.LeadingChanged()
	m.Propose() // an entry of its own term, without which it could commit none of the earlier ones
}
