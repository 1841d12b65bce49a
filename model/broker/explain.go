package broker

import (
	"slices"

	"github.com/warren/warren/sim/history"
)

// What follows looks across nodes, as no node could. It only ever explains a loss in the history.

// noteLeftBehind records what the old master had and the heir lacks.
func (s *site) noteLeftBehind(old history.NodeID, heir *mirror) {
	held := s.node.cluster.lastHeld[s.id]
	if survivor := s.node.cluster.Node(old).knownSite(s.id); survivor != nil && survivor.master != nil {
		held = survivor.master.queue.Entries()
	}
	delete(s.node.cluster.lastHeld, s.id)
	mine := s.record.mirrors[slices.IndexFunc(s.record.mirrors, func(m holder) bool { return m.id == heir.id })]
	for i := range held {
		switch entry := &held[i]; {
		case heir.entries.has(entry.Seq):
		case entry.Seq < mine.since && !mine.synced:
			s.note(history.LeftBehind, entry, history.UnsyncedMirrorPromoted)
		default:
			s.note(history.LeftBehind, entry, history.UnreplicatedAtPromotion)
		}
	}
}

// noteDiskLoss records what a node that is already down loses of the queues that wait for it.
func (n *Node) noteDiskLoss(how ending) {
	n.eachSite(func(s *site) {
		if n.cluster.Leader(s.id) != n {
			return
		}
		explain, held := s.store.close(how, nil), n.cluster.lastHeld[s.id]
		for i := range held {
			if cause := explain(&held[i]); cause == history.UnsyncedDisk || cause == history.DiskWiped {
				s.note(history.LeftBehind, &held[i], cause)
			}
		}
	})
}

// hasRival reports whether another node also leads the queue.
func (s *site) hasRival() bool {
	return slices.ContainsFunc(s.node.cluster.nodes, func(n *Node) bool {
		other := n.knownSite(s.id)
		return other != nil && other != s && (other.master != nil || other.record.term > s.record.term)
	})
}
