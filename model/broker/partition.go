package broker

import (
	"cmp"
	"slices"
	"time"

	"github.com/warren/warren/sim/history"
)

// PartitionHandling is RabbitMQ's cluster_partition_handling.
type PartitionHandling uint8

// The modes.
const (
	Ignore PartitionHandling = iota
	PauseMinority
	Autoheal
)

const (
	mendDelay   = time.Second     // from finding a split to stopping its losers
	restartTime = 3 * time.Second // from stopping RabbitMQ in a live process to trying to join
)

// SetHealing says whether an operator is at hand to restart the minority of a split cluster.
func (c *Cluster) SetHealing(healing bool) {
	c.healing = healing
	c.considerMending()
}

func (n *Node) pausesInMinority() bool {
	return n.cluster.config.PartitionHandling == PauseMinority && !n.cluster.profile.Khepri
}

// mustPause counts a node that is up but waiting to join, as RabbitMQ does.
func (n *Node) mustPause() bool {
	return n.pausesInMinority() && !n.isMajority(n.members()|n.booting())
}

// partialPartition makes a partition whole: a member can still see a node that this one cannot.
func (n *Node) partialPartition(member history.NodeID) {
	if n.pausesInMinority() {
		n.pause(n.cluster.Size())
		return
	}
	n.lose(member)
}

func (n *Node) pause(untilInTouch int) {
	n.noteChange(history.MinorityPaused, 0)
	n.restart(stopped)
	n.needs = untilInTouch
}

func (n *Node) restart(how ending) {
	n.end(how)
	n.rest.SetAfter(restartTime)
}

func (c *Cluster) considerMending() {
	isSplit := func(n *Node) bool { return n.peersWhere(func(p *peer) bool { return p.split }) != 0 }
	if (c.healing || c.config.PartitionHandling == Autoheal) && !c.mend.IsSet() && slices.ContainsFunc(c.nodes, isSplit) {
		c.mend.SetAfter(mendDelay)
	}
}

// mendSplit restarts every side but the winner. Both autoheal and an operator first ask every node
// for its view, so it waits until all are in touch; the asking itself takes no time here.
func (c *Cluster) mendSplit() {
	for _, n := range c.nodes {
		if n.settling || n.linked() != c.everyNode()&^setOf(n.id) ||
			slices.ContainsFunc(c.nodes, func(m *Node) bool { return !c.network.CanTalk(n.process, m.process) }) {
			return
		}
	}
	autoheal := c.config.PartitionHandling == Autoheal
	clients := func(side nodeSet) (count int) {
		for id := range side.all() {
			if autoheal {
				count += len(c.Node(id).connections)
			}
		}
		return count
	}
	winner := slices.MaxFunc(c.sides(autoheal), func(a, b nodeSet) int {
		return cmp.Or(clients(a)-clients(b), a.size()-b.size(), int(a.lowest())-int(b.lowest()))
	})
	for _, n := range c.nodes {
		if n.running && !winner.has(n.id) {
			n.noteChange(history.PartitionLoser, 0)
			n.restart(lostPartition)
			n.readMail()
		}
	}
}

// sides divides the running nodes by who each reports that it cannot see. Autoheal is led by the first node
// and starts at the first sign of a split, so that node's report may name only one of those it has lost;
// then one side counts as several, and part of it is restarted too.
func (c *Cluster) sides(hasty bool) []nodeSet {
	var running nodeSet
	for _, n := range c.nodes {
		if n.running {
			running |= setOf(n.id)
		}
	}
	sides := []nodeSet{running}
	for id := range running.all() {
		unseen := c.Node(id).peersWhere(func(p *peer) bool { return p.split })
		if hasty && id == running.lowest() && unseen.size() > 1 && c.random.IntN(2) == 0 {
			unseen = setOf(unseen.lowest())
		}
		i := slices.IndexFunc(sides, func(side nodeSet) bool { return side.has(id) })
		if apart := sides[i] & unseen; apart != 0 {
			sides[i] &^= apart
			sides = append(sides, apart)
		}
	}
	return sides
}
