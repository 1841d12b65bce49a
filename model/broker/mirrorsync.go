package broker

import (
	"slices"
	"time"

	"github.com/warren/warren/model/amqp"
	"github.com/warren/warren/model/queue"
	"github.com/warren/warren/model/trap"
	"github.com/warren/warren/sim"
	"github.com/warren/warren/sim/history"
)

// syncTimePerMessage is the work of reading one message for a sync and storing it again.
const syncTimePerMessage = 20 * time.Microsecond

// laggard is a mirror that lacks the entries from before it started.
type laggard struct {
	holder
	missing int
}

// mirrorSync is a master sending all that it holds to its laggards, a batch at a time.
type mirrorSync struct {
	entries []queue.Entry
	sent    int
	unheard nodeSet // have yet to store the last batch
	reading *sim.Timer
}

// reviewMirrors drops the mirrors that are gone, adds those that the policy wants, and starts a sync.
func (m *master) reviewMirrors() {
	s, n, policy := m.site, m.node, m.settings.Mirroring
	r := s.record
	allowed, wanted := allowedNodes(policy)
	r.mirrors = slices.DeleteFunc(slices.Clone(r.mirrors), func(mirror holder) bool {
		return n.isGone(mirror) || !allowed.has(mirror.node)
	})
	r.mirrors = r.mirrors[:min(len(r.mirrors), wanted)]
	m.lagging = slices.DeleteFunc(m.lagging, func(l laggard) bool { return !r.mirrorNodes().has(l.node) })
	if m.sync == nil {
		for _, node := range chooseMirrors(policy, &r, n.members(), &m.random) {
			added := holder{node: node, life: n.peers[node].member, id: n.cluster.newID(), since: m.queue.NextSeq()}
			added.synced = m.track(added)
			r.mirrors = append(r.mirrors, added)
			event := s.noteQueue(history.MirrorAdded, history.NoCause)
			event.Node, event.Value = node, uint32(m.queue.Len())
		}
	}
	if !slices.Equal(r.mirrors, s.record.mirrors) {
		r.revision++
		s.publishRecord(r)
	}
	switch {
	case m.sync != nil:
		m.batchStored(^r.mirrorNodes())
	case policy.AutoSync && len(m.lagging) > 0:
		m.sync = &mirrorSync{entries: m.queue.Entries(), reading: n.newTimer(m.sendBatch)}
		m.readBatch()
	}
}

// track starts counting what a mirror lacks, and reports whether that is nothing.
func (m *master) track(mirror holder) bool {
	missing := 0
	m.queue.Each(func(entry *queue.Entry, _ bool) {
		if entry.Seq < mirror.since {
			missing++
		}
	})
	if missing > 0 {
		m.lagging = append(m.lagging, laggard{mirror, missing})
	}
	return missing == 0
}

// countDown lets a mirror fall into sync by itself as the entries older than it are settled.
func (m *master) countDown(seq uint64) {
	for i := len(m.lagging) - 1; i >= 0; i-- {
		if l := &m.lagging[i]; seq < l.since {
			if l.missing--; l.missing == 0 {
				m.markSynced(i)
			}
		}
	}
}

func (m *master) markSynced(laggardIndex int) {
	id := m.lagging[laggardIndex].id
	m.lagging = slices.Delete(m.lagging, laggardIndex, laggardIndex+1)
	r := m.site.record
	r.revision++
	r.mirrors = slices.Clone(r.mirrors)
	mirror := &r.mirrors[slices.IndexFunc(r.mirrors, func(mirror holder) bool { return mirror.id == id })]
	mirror.since, mirror.synced = 0, true
	m.site.noteQueue(history.MirrorSynced, history.NoCause).Node = mirror.node
	m.site.publishRecord(r)
}

func (m *master) nextBatch() []queue.Entry {
	rest := m.sync.entries[m.sync.sent:]
	return rest[:min(len(rest), m.settings.Mirroring.SyncBatch)]
}

func (m *master) readBatch() {
	m.sync.reading.SetAfter(sim.Time(len(m.nextBatch())) * syncTimePerMessage)
	m.node.pass(trap.Syncing, m.site.id, 0)
}

func (m *master) sendBatch() {
	batch, first, size := m.nextBatch(), m.sync.sent == 0, amqp.MethodSize
	for i := range batch {
		size += int(batch[i].Size)
	}
	m.sync.sent += len(batch)
	id, masterID, home := m.site.id, m.id, m.node.id
	for _, to := range m.lagging {
		m.sync.unheard |= setOf(to.node)
		m.tellMirror(to.holder, size, func(mirror *mirror) {
			mirror.storeBatch(batch, first, func() {
				mirror.site.node.tell(home, func(n *Node) {
					if m := n.site(id).master; m != nil && m.id == masterID && m.sync != nil {
						m.batchStored(setOf(to.node))
					}
				})
			})
		})
	}
	m.batchStored(0)
}

// storeBatch begins, as RabbitMQ's does, by throwing away what the mirror has.
func (m *mirror) storeBatch(batch []queue.Entry, first bool, stored func()) {
	if first {
		m.replace(nil)
	}
	for i := range batch {
		m.add(&batch[i])
	}
	m.site.store.whenFlushed(flushWaiter{then: stored})
}

func (m *master) batchStored(by nodeSet) {
	sync := m.sync
	if sync.unheard &^= by; sync.unheard != 0 || sync.reading.IsSet() {
		return
	}
	if sync.sent < len(sync.entries) && len(m.lagging) > 0 {
		m.readBatch()
		return
	}
	for len(m.lagging) > 0 {
		m.markSynced(0)
	}
	m.sync = nil
	m.node.pass(trap.Synced, m.site.id, 0)
	m.advance()
	for m.postponed.Len() > 0 && m.site.master == m {
		l := m.postponed.Pop()
		m.open(&l)
	}
	m.site.review()
}
