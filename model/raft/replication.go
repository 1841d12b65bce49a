package raft

import "github.com/warren/warren/sim/history"

// mostEntries is how many entries go in one message.
const mostEntries = 256

// progress is what a leader knows of a peer's log.
type progress struct {
	next, match uint64
	flowing     bool   // the peer's log is known to lead up to next
	told        uint64 // how far it has been told to apply
	votes       bool
	admitAt     uint64 // a learner gets its say once the others have committed this entry, and it has it too
}

// Propose adds an entry to a leader's log, and returns its command for the caller to fill in.
func (m *Member[C]) Propose() *C {
	entry := m.log.Grow()
	*entry = Entry[C]{Term: m.term}
	m.markDirty()
	return &entry.Command
}

func (m *Member[C]) markDirty() {
	if !m.dirty {
		m.dirty = true
		m.host.WantFlush()
	}
}

// Flush starts writing what is new in the log and, on a leader, sends the peers what they lack.
func (m *Member[C]) Flush() {
	if m.dirty = false; m.role == stopped {
		return
	}
	last := m.lastIndex()
	if m.synced < last && !m.write.IsSet() {
		m.writing = last
		m.write.SetAfter(m.host.WriteTime())
	}
	for i := range m.peers {
		for p := &m.peers[i]; m.role == leading && p.flowing && (p.next <= last || p.told < m.applied); {
			m.sendEntries(p, appendEntries, min(last, p.next+mostEntries-1))
		}
	}
}

func (m *Member[C]) sendEntries(p *peer, k kind, upTo uint64) {
	message := m.message(k)
	message.at, message.index, message.shared = m.position(p.next-1), m.applied, m.shared
	message.learner = p.isDueAdmission(m.applied)
	for ; p.next <= upTo; p.next++ {
		message.Entries = append(message.Entries, *m.entry(p.next))
	}
	p.told = m.applied
	m.host.Send(p.id, message)
}

func (p *peer) isDueAdmission(applied uint64) bool {
	return p.admitAt != 0 && min(applied, p.match) >= p.admitAt
}

func (m *Member[C]) probe(p *peer) {
	if p.flowing = false; !p.reachable {
		return
	}
	if p.next <= m.base.Index {
		m.host.SendSnapshot(p.id, m.term, m.position(m.applied))
		p.next = m.applied + 1
	}
	m.sendEntries(p, probe, 0)
}

// Install reports whether the host must replace its state with a leader's snapshot.
func (m *Member[C]) Install(term uint64, at Position) bool {
	if m.role == stopped || term < m.term || at.Index <= m.applied {
		return false
	}
	m.observe(term)
	if at.Index <= m.lastIndex() && m.position(at.Index) == at {
		return false // its own log gets there, and may hold entries that it has vouched for
	}
	m.rebase(at)
	return true
}

func (m *Member[C]) follow(leader history.NodeID, message *Message[C]) {
	m.role, m.leader = follower, leader
	if m.hasLeader() {
		m.election.Stop()
	}
	index, last := message.at.Index, m.lastIndex()
	if index > last || index >= m.base.Index && m.position(index) != message.at {
		refusal := m.message(appended)
		if refusal.index = last; index <= last {
			refusal.index = m.applied
		}
		m.host.Send(leader, refusal)
		return
	}
	for i := range message.Entries {
		entry := &message.Entries[i]
		if index++; index <= m.base.Index || index <= last && m.entry(index).Term == entry.Term {
			continue
		}
		m.truncate(index - 1)
		*m.log.Grow(), last = *entry, index
		m.markDirty()
	}
	admitted := m.learner && message.learner
	m.agreed, m.shared, m.learner = max(m.agreed, index), message.shared, m.learner && !admitted
	m.commit = max(m.commit, min(message.index, m.agreed))
	m.apply()
	m.report(message.kind == probe || admitted)
}

func (m *Member[C]) report(always bool) {
	if safe := min(m.synced, m.agreed); m.leader != 0 && (always || safe > m.reported) {
		answer := m.message(appended)
		answer.yes, answer.index, answer.learner, m.reported = true, safe, m.learner, safe
		m.host.Send(m.leader, answer)
	}
}

func (m *Member[C]) hearFrom(p *peer, answer *Message[C]) {
	if !answer.yes {
		if answer.index+1 < p.next {
			p.next = answer.index + 1
			m.probe(p)
		}
		return
	}
	if !p.flowing && p.next <= m.base.Index {
		m.probe(p)
		return
	}
	p.flowing, p.match, p.votes = p.reachable, max(p.match, answer.index), !answer.learner
	if p.votes {
		p.admitAt = 0
	} else if p.admitAt == 0 {
		m.Propose()
		p.admitAt = m.lastIndex()
	}
	m.advance()
	if p.isDueAdmission(m.applied) {
		p.told = 0
	}
	m.markDirty()
}

func (m *Member[C]) written() {
	m.synced = max(m.synced, m.writing)
	if m.role == leading {
		m.advance()
	} else {
		m.apply()
		m.report(false)
	}
	m.markDirty()
}

// advance commits what a majority has safe.
func (m *Member[C]) advance() {
	m.tryToCommit(m.synced)
	m.shared = m.synced
	for i := range m.peers {
		m.tryToCommit(m.peers[i].match)
		m.shared = min(m.shared, m.peers[i].match)
	}
	m.apply()
}

func (m *Member[C]) tryToCommit(index uint64) {
	if index > m.commit && m.entry(index).Term == m.term &&
		m.hasMajority(m.synced >= index, func(p *peer) bool { return p.votes && p.match >= index }) {
		m.commit = index
	}
}

// apply goes no further than this member's own disk, so that the host's state is never ahead of it.
func (m *Member[C]) apply() {
	for m.applied < min(m.commit, m.synced) {
		m.applied++
		m.host.Apply(&m.entry(m.applied).Command)
	}
	for m.base.Index < min(m.applied, m.shared) {
		m.base = Position{m.log.Front().Term, m.base.Index + 1}
		m.log.DropFront()
	}
}
