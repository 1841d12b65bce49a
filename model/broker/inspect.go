package broker

import (
	"iter"
	"maps"

	"github.com/warren/warren/model/topology"
	"github.com/warren/warren/sim/history"
)

// Topology returns the node's copy, which the caller must not change, and a number that differs once that has changed.
func (n *Node) Topology() (*topology.Topology, uint32) { return n.topology, n.stamp }

// QueueID returns the number of a queue that has ever been declared, or zero.
func (c *Cluster) QueueID(name topology.Name) history.QueueID {
	if q, _ := c.config.Topology.Queue(name); q != nil {
		return q.ID
	}
	return c.queueIDs[name]
}

// DeclaredQueues yields, in no order, the queues that clients have declared and the cluster did not start with.
func (c *Cluster) DeclaredQueues() iter.Seq2[topology.Name, history.QueueID] {
	return maps.All(c.queueIDs)
}
