package broker

import "github.com/warren/warren/sim/history"

// QueueView is what one node believes about a queue.
type QueueView struct {
	Master  history.NodeID   // zero if there is none
	Mirrors []history.NodeID // eldest first
	Synced  int              // how many of those are synchronised
}

// View returns the node's record of a queue.
func (n *Node) View(id history.QueueID) QueueView {
	s := n.knownSite(id)
	if s == nil || s.record.state != live {
		return QueueView{}
	}
	view := QueueView{Master: s.record.master.node}
	for _, mirror := range s.record.mirrors {
		view.Mirrors = append(view.Mirrors, mirror.node)
		if mirror.synced {
			view.Synced++
		}
	}
	return view
}

// ClusterSize returns how many nodes this one counts as running in its cluster, itself included.
func (n *Node) ClusterSize() int { return n.members().size() + 1 }

// Reign is one term of one incarnation of a quorum queue.
type Reign struct {
	Incarnation uint32
	Term        uint64
}

// Leads returns the reign in which this node takes itself for a queue's leader, if it does.
func (n *Node) Leads(id history.QueueID) (Reign, bool) {
	s := n.knownSite(id)
	if s == nil || s.member == nil || !s.member.raft.Leading() {
		return Reign{}, false
	}
	return Reign{s.member.incarnation, s.member.raft.Term()}, true
}

// Votes reports whether this node's disk has a member of a queue that has a say.
func (n *Node) Votes(id history.QueueID) bool {
	s := n.knownSite(id)
	return s != nil && s.member != nil && s.member.raft.Votes()
}
