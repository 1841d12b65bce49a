package broker

import (
	"slices"

	"github.com/warren/warren/model/amqp"
	"github.com/warren/warren/model/topology"
	"github.com/warren/warren/sim/history"
)

// metadata is a node's copy of the topology. Copies are shared until one is changed.
type metadata struct {
	topology *topology.Topology
	owned    bool
	stamp    uint32 // of the last change; a greater one is newer
	changes  []*change
}

// change is an edit of the metadata that this node has asked for. The lowest member puts all edits in
// one order. An edit is asked for again whenever that member may have changed, so it must be safe to repeat.
type change struct {
	edit func(*Node) *amqp.Error
	done func(*amqp.Error)
}

// SetPolicy is an operator's rabbitmqctl set_policy on this node.
func (n *Node) SetPolicy(policy topology.Policy) error {
	if err := n.topology.Clone().SetPolicy(policy); err != nil {
		return err
	}
	n.change(func(m *Node) *amqp.Error {
		_ = m.editTopology().SetPolicy(policy) // accepted above
		m.reconcileSites()
		return nil
	}, func(*amqp.Error) {})
	n.readMail()
	return nil
}

func (n *Node) editTopology() *topology.Topology {
	if !n.owned {
		n.topology, n.owned = n.topology.Clone(), true
	}
	n.stamp = n.cluster.newID()
	return n.topology
}

func (n *Node) shareMetadata() metadata {
	n.owned = false
	return metadata{topology: n.topology, stamp: n.stamp}
}

// offerMetadata lets a new member catch up with what changed while it was away or joining.
func (n *Node) offerMetadata(to history.NodeID) {
	offered := n.shareMetadata()
	n.tell(to, func(m *Node) {
		if offered.stamp > m.stamp {
			m.topology, m.owned, m.stamp = offered.topology, false, offered.stamp
			m.reconcileSites()
		}
	})
}

func (n *Node) mayChangeMetadata() bool {
	return !n.settling && (!n.cluster.profile.Khepri || n.isMajority(n.members()))
}

func (n *Node) change(edit func(*Node) *amqp.Error, done func(*amqp.Error)) {
	c := &change{edit, done}
	n.changes = append(n.changes, c)
	n.submit(c)
}

func (n *Node) resubmitChanges() {
	for _, c := range n.changes {
		n.submit(c)
	}
}

func (n *Node) submit(c *change) {
	if !n.mayChangeMetadata() {
		return
	}
	asker, edit := n.id, c.edit
	n.tell((n.members() | setOf(n.id)).lowest(), func(leader *Node) {
		err := edit(leader)
		if err == nil {
			leader.tellMembers(func(m *Node) { _ = edit(m) }) // the leader's verdict is the one that counts
		}
		leader.tell(asker, func(a *Node) {
			if i := slices.Index(a.changes, c); i >= 0 {
				a.changes = slices.Delete(a.changes, i, i+1)
				c.done(err)
			}
		})
	})
}

// reconcileSites brings every queue on this node in line with the topology.
func (n *Node) reconcileSites() {
	for _, s := range n.sites {
		if s == nil {
			continue
		}
		if q, _ := n.topology.QueueByID(s.id); q == nil {
			s.delete()
		} else {
			s.reconfigure()
		}
	}
}
