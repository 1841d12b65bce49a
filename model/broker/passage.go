package broker

import (
	"slices"

	"github.com/warren/warren/model/trap"
	"github.com/warren/warren/sim/history"
)

// Traps returns those that the nodes pass. What one does to a node must wait until that has finished its step.
func (c *Cluster) Traps() *trap.Traps { return &c.traps }

func (n *Node) pass(site trap.Site, queue history.QueueID, message history.MessageID) {
	if n.cluster.traps.Armed {
		n.passTraps(site, queue, message)
	}
}

func (n *Node) passTraps(site trap.Site, queue history.QueueID, message history.MessageID) {
	n.cluster.traps.Pass(trap.Passage{Site: site, Node: n.id, Queue: queue, Message: message})
}

// Serves reports whether the node has a client, or a copy of a queue.
func (n *Node) Serves() bool {
	return len(n.connections) > 0 || slices.ContainsFunc(n.sites, func(s *site) bool {
		return s != nil && (s.master != nil || s.mirror != nil || s.member != nil)
	})
}

// HasMessages reports whether any is in a queue that the node has a copy of, or on its way through it.
func (n *Node) HasMessages() bool {
	has := n.delayer != nil && len(n.delayer.waiting) > 0
	n.eachChannel(func(ch *channel) { has = has || ch.unconfirmed.len()+ch.deliveries.len() > 0 })
	n.eachSite(func(s *site) {
		switch {
		case s.master != nil:
			has = has || s.master.queue.Len() > 0
		case s.mirror != nil:
			has = has || s.mirror.entries.len() > 0
		case s.member != nil:
			has = has || s.member.machine.Len() > 0
		}
	})
	return has
}
