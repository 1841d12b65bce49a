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
