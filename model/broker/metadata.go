package broker

import (
	"maps"
	"slices"

	"github.com/warren/warren/model/amqp"
	"github.com/warren/warren/model/topology"
	"github.com/warren/warren/sim/history"
)

// metadata is a node's copy of the topology. Copies are shared until one is changed.
type metadata struct {
	topology *topology.Topology
	owned    bool
	stamp    uint32  // differs after each change, for caches of routes
	edits    []*edit // that made this copy, in order
	applied  map[*edit]bool

	changes []*change // that this node has asked for
	commits []*commit // that this node leads
}

// edit is one change of the metadata, which each node makes once to its own copy.
type edit struct{ work func(*Node) *amqp.Error }

// SetPolicy is an operator's rabbitmqctl set_policy on this node.
func (n *Node) SetPolicy(policy topology.Policy) error {
	if err := n.topology.Clone().SetPolicy(policy); err != nil {
		return err
	}
	n.change(func(m *Node) *amqp.Error {
		_ = m.editTopology().SetPolicy(policy) // accepted above
		m.reconcileSites()
		return nil
	}, nil)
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
	return metadata{topology: n.topology, stamp: n.stamp, edits: slices.Clip(n.edits), applied: maps.Clone(n.applied)}
}

// apply makes an edit here, unless it has been made already.
func (n *Node) apply(e *edit) *amqp.Error {
	if n.applied[e] {
		return nil
	}
	err := e.work(n)
	if err == nil {
		if n.applied == nil {
			n.applied = map[*edit]bool{}
		}
		n.edits, n.applied[e] = append(n.edits, e), true
	}
	return err
}

// offerEdits lets a member catch up with what it missed: while away, while joining, or from a node that died.
func (n *Node) offerEdits(to history.NodeID) {
	if edits := n.edits; len(edits) > 0 {
		n.tell(to, func(m *Node) {
			for _, e := range edits {
				_ = m.apply(e) // whoever asked for it has had the verdict that counts
			}
		})
	}
}

// reconcileSites brings every queue on this node in line with the topology.
func (n *Node) reconcileSites() {
	for _, s := range n.sites {
		if s == nil {
			continue
		}
		if q, _ := n.topology.QueueByID(s.id); q == nil {
			s.delete(history.Purged)
		} else {
			s.reconfigure()
		}
	}
}
