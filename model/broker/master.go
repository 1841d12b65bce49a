package broker

import (
	"github.com/warren/warren/model/queue"
	"github.com/warren/warren/model/topology"
	"github.com/warren/warren/sim"
	"github.com/warren/warren/sim/deque"
	"github.com/warren/warren/sim/history"
)

// master runs a classic queue, mirrored or not, and passes what it does to its disk and its mirrors.
type master struct {
	site      *site
	node      *Node
	id        uint32
	settings  *topology.Settings
	queue     *queue.Queue
	deadlines deadlines
	random    sim.Rand

	publishing *letter     // the publish that the queue is working on
	lagging    []laggard   // unsynchronised mirrors
	sync       *mirrorSync // while set, the queue does nothing else
	postponed  deque.Deque[letter]
}

func (s *site) startMaster(r *record, entries []queue.Entry, cause history.Cause) {
	q, settings := s.declaration()
	m := &master{site: s, node: s.node, id: r.master.id, settings: settings}
	stream := s.node.cluster.kernel.Stream("master of " + q.Describe("queue"))
	m.random = stream.Fork(uint64(s.node.id)<<32 | uint64(s.node.life))
	m.queue = queue.New(s.node.now(), settings.Rules, m, r.firstSeq(), entries)
	m.deadlines = s.newDeadlines(m.advance, s.deleteAsExpired)
	s.master = m
	s.noteQueue(history.QueueUp, cause)
	for i := range entries {
		s.note(history.Restored, &entries[i], cause)
	}
}

func (s *site) stopMaster(explain func(*queue.Entry) history.Cause, flags history.Flags) {
	s.master.queue.Each(func(entry *queue.Entry, unacked bool) { s.noteOutage(entry, unacked, explain(entry), flags) })
	s.master.deadlines.stop()
	s.use(usage{})
	if s.master.sync != nil {
		s.master.sync.reading.Stop()
	}
	s.master = nil
}

func (m *master) open(l *letter) {
	if m.sync != nil {
		m.postponed.Push(*l)
		return
	}
	switch l.kind {
	case publishLetter:
		m.publish(l)
	case settleLetter:
		m.queue.Settle(l.to.Channel, l.receipt, l.outcome)
		if !l.more {
			m.queue.Advance(m.node.now())
		}
	case masterErrand:
		l.errand(m.node)
	}
	m.watch()
}

func (m *master) publish(l *letter) {
	s := m.site
	if l.serial <= s.seen[l.from] { // it came from the old master before it came from its channel
		s.store.confirmWhenSafe(l)
		return
	}
	s.seen[l.from] = l.serial
	m.publishing = l
	if m.queue.Publish(m.node.now(), &l.entry) {
		s.store.confirmWhenSafe(l)
		return
	}
	s.note(history.Refused, &l.entry, history.Overflow)
	m.node.confirm(l, refused)
	m.tellMirrors(&letter{kind: replicateLetter, origin: l.from, serial: l.serial, verdict: refused})
	if m.settings.Overflow == queue.RejectPublishDLX && m.settings.DeadLetterExchange != nil {
		s.deadLetter(&l.entry, history.Overflow)
	}
}

func (m *master) release(gone func(queue.Channel) bool, why history.Cause) {
	if m.queue.Dismiss(gone); !m.deleteIfDeserted() {
		m.queue.Release(m.node.now(), gone, why)
	}
}

func (m *master) reconfigure(settings *topology.Settings) {
	if settings != m.settings {
		m.site.tellMaster(func(m *master) { m.queue.SetRules(m.node.now(), settings.Rules) })
		m.settings = settings
	}
}

func (m *master) advance() {
	if m.sync == nil {
		m.queue.Advance(m.node.now())
		m.watch()
	}
}

// watch follows all work on the queue.
func (m *master) watch() {
	if m.deadlines.watch(m.queue); m.node.cluster.limited {
		m.site.weigh(m.queue, m.settings.Lazy)
	}
}

// Enqueued implements queue.Observer.
func (m *master) Enqueued(entry *queue.Entry) {
	l := m.publishing
	m.site.noteEnqueued(entry, l.dead)
	m.site.store.add(entry)
	if len(m.site.record.mirrors) > 0 {
		m.tellMirrors(&letter{kind: replicateLetter, origin: l.from, serial: l.serial, entry: *entry})
	}
}

// Delivered implements queue.Observer.
func (m *master) Delivered(entry *queue.Entry, to queue.Subscription, receipt queue.Receipt) {
	m.node.post(to.Channel.Node, &letter{kind: deliverLetter, queue: m.site.id, to: to, receipt: receipt, entry: *entry})
}

// Requeued implements queue.Observer.
func (m *master) Requeued(entry *queue.Entry, cause history.Cause) {
	m.site.noteRequeued(entry, cause)
}

// Removed implements queue.Observer.
func (m *master) Removed(entry *queue.Entry, cause history.Cause) {
	if m.site.noteRemoved(entry, cause, m.settings) {
		m.site.deadLetter(entry, cause)
	}
	m.site.store.remove(entry)
	if len(m.site.record.mirrors) > 0 {
		m.tellMirrors(&letter{kind: forgetLetter, entry: *entry})
		m.countDown(entry.Seq)
	}
}

func (m *master) tellMirrors(l *letter) {
	l.queue = m.site.id
	for i := range m.site.record.mirrors {
		m.node.post(m.site.record.mirrors[i].node, l)
	}
}
