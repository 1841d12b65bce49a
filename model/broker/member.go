package broker

import (
	"cmp"
	"slices"

	"github.com/warren/warren/model/amqp"
	"github.com/warren/warren/model/queue"
	"github.com/warren/warren/model/raft"
	"github.com/warren/warren/model/replica"
	"github.com/warren/warren/sim"
	"github.com/warren/warren/sim/history"
)

type raftMessage = raft.Message[replica.Command]

// member is one node's copy of a quorum queue or a stream, and its Raft member's host.
// It outlives a crash, as far as it is on disk.
type member struct {
	site        *site
	node        *Node
	incarnation uint32
	raft        *raft.Member[replica.Command]
	machine     *replica.Machine
	applying    *replica.Command
	leader      *leader // nil unless it leads
	salvaging   bool    // it is applying what nobody committed, for a new group to start from
	flushing    bool    // it is among its node's that want a flush

	// A stream never syncs: Linux writes it back in its own time.
	dirty      bool
	dirtySince sim.Time
	safeUpTo   uint64
}

func (s *site) newMember(founder history.NodeID, state *replica.Machine) *member {
	n := s.node
	q, settings := s.declaration()
	m := &member{site: s, node: n, incarnation: s.record.term}
	if state == nil {
		m.machine = replica.New(n.now(), q.Type(), settings, s.record.firstSeq(), m)
	} else {
		m.machine = state.Clone(m)
	}
	random := n.cluster.kernel.Stream("elections of " + q.Describe("queue"))
	m.raft = raft.New(raft.Config[replica.Command]{
		ID: n.id, Members: slices.Collect(s.record.group.all()), Founder: founder,
		Random: random.Fork(uint64(n.id)<<32 | uint64(n.life)), Pool: &n.cluster.raftMessages,
	}, m)
	return m
}

func (m *member) start() {
	m.raft.Start(m.node.reaches)
	for id := range m.node.peersWhere(func(p *peer) bool { return p.suspected }).all() {
		m.raft.SetSuspected(id, true)
	}
	m.weigh()
}

func (m *member) stop(how ending, why history.Cause, flags history.Flags) {
	if m.leader != nil {
		m.leader.resign(why, flags)
	}
	m.raft.Stop(how.clean())
	m.dirty, m.flushing = m.dirty && !how.clean(), false
	m.site.use(usage{})
}

// end is this member's part in its node going down.
func (m *member) end(how ending) {
	why := history.NodeLost
	switch {
	case how == wiped:
		why = history.DiskWiped
	case how == poweredOff && m.machine.Stream != nil:
		why = history.UnsyncedDisk
	}
	m.stop(how, why, history.Outage)
}

// losePower cuts a stream back to what was synced. Having lost what it vouched for, it must catch up as a learner.
func (m *member) losePower() {
	if m.dirty && m.node.now() < m.dirtySince+sim.WritebackAge {
		m.machine.Stream.CutBack(m.safeUpTo)
		m.site.member = m.site.newMember(0, m.machine)
	}
}

// compare ranks the copies that a group could start again from.
func (m *member) compare(other *member) int {
	if m.machine.Stream != nil {
		return cmp.Compare(m.streamLength(), other.streamLength())
	}
	mine, theirs := m.raft.Last(), other.raft.Last()
	return cmp.Or(cmp.Compare(mine.Term, theirs.Term), cmp.Compare(mine.Index, theirs.Index))
}

func (m *member) streamLength() uint64 {
	length := m.machine.Stream.Next()
	m.raft.EachUnapplied(func(c *replica.Command) {
		if c.Kind == replica.Publish {
			length++
		}
	})
	return length
}

func (m *member) reachChanged(id history.NodeID) {
	m.raft.SetReachable(id, m.node.reaches(id))
	if m.leader != nil {
		m.leader.meet(id, false)
	}
}

func (m *member) weigh() {
	switch {
	case !m.node.cluster.limited:
	case m.machine.Stream != nil:
		m.site.use(usage{DiskSpace: m.machine.Stream.Bytes()})
	default:
		m.site.weigh(m.machine.Queue, true)
	}
}

// flush ends a spell of work: it sends what Raft has to, and what follows from the commands applied.
func (m *member) flush() {
	m.flushing = false
	if !m.raft.Running() {
		return
	}
	if m.leader != nil {
		m.leader.flush()
	}
	m.raft.Flush()
	m.weigh()
	for _, r := range m.site.readers {
		r.read()
	}
}

// WantFlush implements raft.Host.
func (m *member) WantFlush() {
	if !m.flushing {
		m.flushing = true
		m.node.flushing = append(m.node.flushing, m)
	}
}

// Send implements raft.Host.
func (m *member) Send(to history.NodeID, message *raftMessage) {
	m.node.postRaft(to, &letter{kind: raftLetter, queue: m.site.id, version: version64(m.incarnation), raft: message})
}

func (n *Node) postRaft(to history.NodeID, l *letter) {
	size := amqp.MethodSize
	for i := range l.raft.Entries {
		size += amqp.MethodSize/2 + int(l.raft.Entries[i].Command.Entry.Size)
	}
	if l.from = n.id; to == n.id {
		n.post(to, l)
	} else {
		n.transmit(to, l, size)
	}
}

// SendSnapshot implements raft.Host.
func (m *member) SendSnapshot(to history.NodeID, term uint64, at raft.Position) {
	state, id, incarnation, size := m.machine.Clone(nil), m.site.id, m.incarnation, amqp.MethodSize
	state.Each(func(entry *queue.Entry, _ bool) { size += int(entry.Size) })
	m.node.transmit(to, &letter{kind: groupErrand, from: m.node.id, errand: func(n *Node) {
		if other := n.site(id).member; other != nil && other.incarnation == incarnation && other.raft.Install(term, at) {
			other.machine = state.Clone(other)
			other.WantFlush()
		}
	}}, size)
}

// Apply implements raft.Host.
func (m *member) Apply(command *replica.Command) {
	m.applying = command
	if m.machine.Apply(command); m.leader != nil {
		m.leader.applied(command)
	}
	m.WantFlush()
}

// LeadingChanged implements raft.Host.
func (m *member) LeadingChanged() {
	if m.raft.Leading() {
		m.lead()
	} else {
		m.leader.resign(history.LeaderElected, history.Outage)
	}
}

// NewTimer implements raft.Host.
func (m *member) NewTimer(fire func()) *sim.Timer { return m.node.newTimer(fire) }

// WriteTime implements raft.Host.
func (m *member) WriteTime() sim.Time {
	log, now := m.machine.Stream, m.node.now()
	if log != nil && (!m.dirty || now >= m.dirtySince+sim.WritebackAge) {
		m.dirty, m.dirtySince, m.safeUpTo = true, now, log.Next()
	}
	return m.node.disk.FlushTime(log == nil)
}
