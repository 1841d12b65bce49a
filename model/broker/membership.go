package broker

import (
	"time"

	"github.com/warren/warren/sim"
	"github.com/warren/warren/sim/history"
)

// failoverDelay is how long a mirrored queue stalls after a member is known to be gone.
// Real stalls on 3.10.8 were 0.11 to 0.21 s.
const failoverDelay = 150 * time.Millisecond

// unrouteDelay is how long it takes to remove a lost node's unmirrored queues from routing.
// On 3.10.8 a stream of 200 messages a second got 5 nacks meanwhile.
const unrouteDelay = 25 * time.Millisecond

// membership is a node's view of who is in its cluster.
type membership struct {
	peers    []peer // by NodeID
	founding uint32 // which start of the whole cluster this node descends from
	settling bool   // it has lost a member and not yet acted on that
	settle   *sim.Timer
	unroute  *sim.Timer

	sponsoring nodeSet // the joiner, if any, that has yet to answer this node's welcome

	// What decides when a stopped node may run again.
	freshness  sim.Time // the last moment at which its metadata was the cluster's
	outlivedBy nodeSet  // the members that were running then
	needs      int      // how many nodes must be in touch
	rest       *sim.Timer
}

type peer struct {
	link   *link
	status *status // the last that it announced on this link
	member uint32  // the life in which it is a member; zero if it is none
	lost   uint32  // the last life in which it was lost
	split  bool    // it runs, but in another cluster

	reached   uint32 // the life in which it runs, member or not; zero if it does not, or there is no link
	suspected bool

	doubters nodeSet // members who have lost it and asked whether this node has too
	unheard  nodeSet // members who have yet to say whether they have lost it too
}

// status is what a node announces of itself.
type status struct {
	running   bool
	settling  bool
	life      uint32
	founding  uint32
	freshness sim.Time
	lostYouIn uint32
	alarms    [resourceCount]bool
}

func (n *Node) peersWhere(holds func(*peer) bool) nodeSet {
	var set nodeSet
	for id := range n.peers {
		if holds(&n.peers[id]) {
			set |= setOf(history.NodeID(id))
		}
	}
	return set
}

// members returns the other nodes of this node's cluster.
func (n *Node) members() nodeSet { return n.peersWhere(func(p *peer) bool { return p.member != 0 }) }

// booting returns the peers that are in touch but, as far as this node knows, have yet to join.
func (n *Node) booting() nodeSet {
	return n.peersWhere(func(p *peer) bool { return p.member == 0 && p.status != nil && !p.status.running })
}

// isGone reports whether a replica is known to be dead. One on a node not yet heard from is not.
func (n *Node) isGone(r holder) bool {
	if r.node == n.id {
		return r.life != n.life
	}
	p := &n.peers[r.node]
	return r.life <= p.lost || r.life < p.member
}

func (n *Node) announce() {
	for peer := range n.linked().all() {
		n.announceTo(peer)
	}
}

func (n *Node) announceTo(peer history.NodeID) {
	from := n.id
	s := &status{n.running, n.settling, n.life, n.founding, n.freshness, n.peers[peer].lost, n.raised}
	n.tellPeer(peer, func(p *Node) {
		p.peers[from].status = s
		p.reviewReach(from)
		if p.running {
			p.weigh(from)
		} else {
			p.tryToJoin()
		}
	})
}

// weigh decides from a peer's status whether it is a member. As under Mnesia, two nodes that have
// carried on without each other stay apart until one restarts; under Khepri they just carry on together.
func (n *Node) weigh(id history.NodeID) {
	p := &n.peers[id]
	s := p.status
	apart := !n.cluster.profile.Khepri && s.running &&
		(s.lostYouIn >= n.life || p.lost >= s.life || s.founding != n.founding)
	if p.member != 0 && (s.life > p.member || apart) {
		n.lose(id)
	}
	if apart && !p.split {
		n.noteChange(history.SplitBrain, id)
	}
	if p.split = apart; s.running && !apart && p.member == 0 {
		n.admit(id)
	}
	n.heedAlarms()
	n.cluster.considerMending()
}

func (n *Node) admit(id history.NodeID) {
	p := &n.peers[id]
	p.member, p.lost = p.status.life, min(p.lost, p.status.life-1)
	n.offerEdits(id)
	n.eachSite((*site).greet)
	n.resubmitChanges()
}

// lose drops a member. Before acting on that, the node asks the others whether they have lost it too.
// This stands for Mnesia's transactions, which block on a silent node, and for the check for partial partitions.
func (n *Node) lose(id history.NodeID) {
	p := &n.peers[id]
	p.lost, p.member = p.member, 0
	n.freshness = n.now() // it has outlived that member, even if it goes on to pause
	n.noteChange(history.PeerLost, id)
	n.heedAlarms()
	n.commitWithout(id)
	n.eachSite(func(s *site) { s.releaseChannelsOn(id) })
	n.eachChannel(func(ch *channel) { ch.masterNodeLost(id) })
	n.stopListeningFor(id)
	if n.cluster.profile.Khepri {
		n.actOnLosses()
		return
	}
	n.answerDoubters(id, false)
	p.unheard = n.members()
	asker, life := n.id, p.lost
	n.tellMembers(func(m *Node) { m.checkOn(id, life, asker) })
	if n.pausesInMinority() {
		// One that was booting counts towards a majority, but may since have joined the other side.
		for booting := range n.booting().all() {
			p.unheard |= setOf(booting)
			n.ping(booting, func(a *Node) { a.hear(booting, id, false) })
		}
	}
	n.beginSettling()
}

func (n *Node) stopListeningFor(gone history.NodeID) {
	for i := range n.peers {
		n.peers[i].unheard &^= setOf(gone)
	}
}

// ping runs answered on this node after a round trip to a peer, member or not.
func (n *Node) ping(peer history.NodeID, answered func(*Node)) {
	asker := n.id
	n.tellPeer(peer, func(p *Node) { p.tellPeer(asker, answered) })
}

// checkOn finds out for a doubter whether a node is still there.
func (n *Node) checkOn(id history.NodeID, life uint32, doubter history.NodeID) {
	p := &n.peers[id]
	p.doubters |= setOf(doubter)
	if p.member != life {
		p.lost = max(p.lost, life)
		n.answerDoubters(id, false)
		return
	}
	checker := n.id
	n.tell(id, func(doubted *Node) {
		doubted.tell(checker, func(c *Node) { c.answerDoubters(id, true) })
	})
}

// answerDoubters also shares the records of the queues that a lost node led, so that all choose one successor.
func (n *Node) answerDoubters(id history.NodeID, stillThere bool) {
	var records []sharedRecord
	n.eachSite(func(s *site) {
		if !stillThere && s.record.master.node == id && s.record.state != replicated {
			records = append(records, sharedRecord{s.id, s.record})
		}
	})
	from := n.id
	for doubter := range n.peers[id].doubters.all() {
		n.tell(doubter, func(d *Node) {
			d.learn(records)
			d.hear(from, id, stillThere)
		})
	}
	n.peers[id].doubters = 0
}

func (n *Node) hear(from, about history.NodeID, stillThere bool) {
	p := &n.peers[about]
	if !p.unheard.has(from) {
		return
	}
	p.unheard &^= setOf(from)
	if stillThere {
		n.partialPartition(from)
	} else {
		n.beginSettling()
	}
}

func (n *Node) beginSettling() {
	n.settling = true
	n.announce()
	if n.peersWhere(func(p *peer) bool { return p.unheard != 0 }) == 0 {
		n.unroute.SetAfter(unrouteDelay)
		n.settle.SetAfter(failoverDelay)
	} else {
		n.unroute.Stop()
		n.settle.Stop()
	}
}

// unrouteLostQueues gives up on the queues that have no failover to wait for.
func (n *Node) unrouteLostQueues() {
	if n.mustPause() {
		return
	}
	n.eachSite(func(s *site) {
		if r := &s.record; r.state == live && len(r.mirrors) == 0 && n.isGone(r.master) {
			s.succeed()
		}
	})
}

func (n *Node) actOnLosses() {
	if n.mustPause() {
		n.pause(n.cluster.Size()/2 + 1)
		return
	}
	n.settling, n.freshness = false, n.now()
	n.eachSite((*site).review)
	for member := range n.members().all() {
		n.offerEdits(member)
	}
	n.answerCommits()
	n.resubmitChanges()
	n.announce()
	n.cluster.considerMending()
}

// leaveCluster keeps what a stopped node would find on its disk about the others.
func (n *Node) leaveCluster() {
	n.outlivedBy, n.sponsoring = n.members()|n.sponsoring, 0
	if !n.settling {
		n.freshness = n.now()
	}
	n.running, n.settling = false, false
	n.life++
	n.unroute.Stop()
	n.settle.Stop()
	for i := range n.peers {
		p := &n.peers[i]
		*p = peer{link: p.link, status: p.status, reached: p.reached, suspected: p.suspected}
	}
}
