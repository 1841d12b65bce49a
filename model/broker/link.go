package broker

import (
	"time"

	"github.com/warren/warren/sim"
	"github.com/warren/warren/sim/history"
)

// redialDelay is how often a node pings the members that it has lost.
const redialDelay = time.Second

// Raft has its own failure detector. It polls every 5 s, and then a follower waits 5 to 6 s more.
const soonestSuspicion, latestSuspicion = 6 * time.Second, 11 * time.Second

// link is one end of the connection between two nodes.
type link struct {
	node   *Node
	peer   history.NodeID
	socket *sim.Socket[letter]
}

// NetworkChanged tells the cluster that nodes which could not reach each other may now.
func (c *Cluster) NetworkChanged() {
	if !c.redial.IsSet() {
		c.redial.SetAfter(c.random.Between(redialDelay/2, redialDelay))
	}
}

// linkNodes makes the connections that the nodes' endless redialling would make by now.
func (c *Cluster) linkNodes() {
	for i, a := range c.nodes {
		for _, b := range c.nodes[i+1:] {
			if (a.peers[b.id].link == nil || b.peers[a.id].link == nil) && c.network.CanTalk(a.process, b.process) {
				near, far := sim.Connect[letter](a.process, b.process)
				a.attach(b.id, near)
				b.attach(a.id, far)
			}
		}
	}
}

func (n *Node) attach(peer history.NodeID, socket *sim.Socket[letter]) {
	if old := n.peers[peer].link; old != nil {
		old.socket.Close() // a new connection proves the old one dead
		old.Disconnected()
	}
	l := &link{n, peer, socket}
	n.peers[peer].link = l
	socket.Handle(l)
	tick := n.cluster.config.NetTickTime
	socket.Expect(sim.Heartbeat{Interval: tick / 4, Soonest: tick, Latest: tick + tick/4})
	socket.Suspect(soonestSuspicion, latestSuspicion, func(suspected bool) {
		n.peers[peer].suspected = suspected
		n.eachMember(func(m *member) { m.raft.SetSuspected(peer, suspected) })
		n.readMail()
	})
	n.announceTo(peer)
}

func (l *link) Receive(received *letter) {
	if n := l.node; received.kind == membershipErrand || n.running && (n.peers[l.peer].member != 0 || received.kind >= raftLetter) {
		n.open(received)
		n.readMail()
	}
}

func (l *link) Disconnected() {
	n, p := l.node, &l.node.peers[l.peer]
	p.link, p.status, p.split, p.suspected = nil, nil, false, false
	n.reviewReach(l.peer)
	n.heedAlarms()
	n.cluster.NetworkChanged()
	switch {
	case !n.running:
		n.tryToJoin()
	case p.member != 0:
		n.lose(l.peer)
	default:
		n.stopListeningFor(l.peer)
		n.beginSettling() // it may have been what made this node a majority
	}
	n.stopSponsoring(l.peer)
	n.readMail()
}

func (n *Node) linked() nodeSet {
	return n.peersWhere(func(p *peer) bool { return p.link != nil })
}
