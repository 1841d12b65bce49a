package broker

import (
	"slices"

	"github.com/warren/warren/model/queue"
	"github.com/warren/warren/model/trap"
	"github.com/warren/warren/sim/deque"
	"github.com/warren/warren/sim/history"
)

// mirror follows a master. It knows which entries exist, but not who consumes or what is delivered.
//
// As in RabbitMQ, a channel sends each publish to the mirrors as well as the master. A mirror confirms
// once it has heard from both, and if promoted it enqueues what the old master never spoke of.
type mirror struct {
	site      *site
	id        uint32
	entries   archive
	publishes []deque.Deque[letter] // by the node they came from, waiting for the master's word
}

func (s *site) startMirror(id uint32) {
	s.store.erase()
	s.mirror = &mirror{site: s, id: id, publishes: make([]deque.Deque[letter], len(s.node.peers))}
	clear(s.seen[:])
}

func (m *mirror) open(l *letter) {
	s := m.site
	switch {
	case l.kind == publishLetter && l.serial <= s.seen[l.from]:
		s.store.confirmWhenSafe(l)
	case l.kind == publishLetter:
		*m.publishes[l.from].Grow() = *l
	case l.kind == replicateLetter:
		if l.verdict == accepted {
			m.add(&l.entry)
			s.node.pass(trap.Mirrored, s.id, l.entry.Business)
		}
		m.catchUp(l.origin, l.serial)
	case l.kind == forgetLetter:
		m.entries.remove(l.entry.Seq)
		s.store.remove(&l.entry)
	}
}

func (m *mirror) add(entry *queue.Entry) {
	m.entries.add(entry)
	m.site.store.add(entry)
}

func (m *mirror) replace(entries []queue.Entry) {
	m.entries = archive{}
	for i := range entries {
		m.entries.add(&entries[i])
	}
	m.site.store.replace(entries)
	m.site.store.edited()
}

// catchUp confirms a node's publishes as far as the master has dealt with them.
func (m *mirror) catchUp(origin history.NodeID, serial uint64) {
	s := m.site
	s.seen[origin] = max(s.seen[origin], serial)
	for waiting := &m.publishes[origin]; waiting.Len() > 0 && waiting.Front().serial <= serial; waiting.DropFront() {
		s.store.confirmWhenSafe(waiting.Front())
	}
}

// dropOrphanedPublishes forgets what came from nodes that are gone. The master, which lives, has the last word on those.
func (m *mirror) dropOrphanedPublishes() {
	n := m.site.node
	for id := range m.publishes {
		if id != int(n.id) && n.peers[id].member == 0 {
			m.publishes[id].Truncate(0)
		}
	}
}

// tellMirror has one mirror do something, if it is still there when the errand arrives.
func (m *master) tellMirror(to holder, size int, work func(*mirror)) {
	id := m.site.id
	m.node.transmit(to.node, &letter{kind: nodeErrand, from: m.node.id, errand: func(n *Node) {
		if mirror := n.site(id).mirror; mirror != nil && mirror.id == to.id {
			work(mirror)
		}
	}}, size)
}

// alignMirrors settles, after a promotion, any difference in how much of the old master each mirror heard.
func (m *master) alignMirrors(mirrors []holder, entries []queue.Entry) {
	seen := m.site.seen
	for _, to := range mirrors {
		theirs := slices.DeleteFunc(slices.Clone(entries), func(e queue.Entry) bool { return e.Seq < to.since })
		m.tellMirror(to, 0, func(mirror *mirror) {
			mirror.replace(theirs)
			for id := range mirror.publishes {
				mirror.catchUp(history.NodeID(id), seen[id])
			}
		})
	}
}
