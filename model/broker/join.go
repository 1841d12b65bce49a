package broker

import (
	"github.com/warren/warren/model/topology"
	"github.com/warren/warren/model/trap"
	"github.com/warren/warren/sim/history"
)

// welcome is what a running node hands to one that joins through it.
type welcome struct {
	founding uint32
	peers    []peer // only member and lost are set
	metadata metadata
	records  []sharedRecord
}

// tryToJoin starts RabbitMQ if it can. It is called whenever something that it waits for may have changed.
func (n *Node) tryToJoin() {
	if n.running || n.rest.IsSet() {
		return
	}
	linked := n.linked()
	if linked.size()+1 < n.needs || n.cluster.profile.Khepri && !n.isMajority(linked) ||
		n.peersWhere(func(p *peer) bool { return p.status != nil }) != linked {
		return
	}
	if running := n.peersWhere(func(p *peer) bool { return p.status != nil && p.status.running }); running != 0 {
		joiner, life, inTouch := n.id, n.life, n.livesInTouch()
		n.tellPeer(running.lowest(), func(s *Node) { s.sponsor(joiner, life, inTouch) })
		return
	}
	if n.mayStartFirst(linked) {
		n.startFirst()
	}
}

// mayStartFirst is Mnesia's rule: a node waits for those that were running when it stopped, as one may know more.
func (n *Node) mayStartFirst(linked nodeSet) bool {
	if !n.cluster.profile.Khepri && n.outlivedBy&^linked != 0 {
		return false
	}
	for id := range linked.all() {
		if theirs := n.peers[id].status.freshness; theirs > n.freshness || theirs == n.freshness && id < n.id {
			return false
		}
	}
	return true
}

func (n *Node) startFirst() {
	n.founding = n.cluster.newID()
	for _, name := range n.topology.TransientExchanges() {
		_ = n.editTopology().DeleteExchange(name, false) // only built-in exchanges are refused, and they are durable
	}
	for _, q := range n.topology.Queues() {
		s := n.site(q.ID)
		if q.Type() != topology.Classic {
			if s.record.state != replicated {
				s.install(n.cluster.founding[q.ID])
			}
			continue
		}
		if s.record.term == 0 {
			s.record.master.node = n.cluster.homeOf(q.ID)
		}
		s.install(s.record.without(s.stateWithoutMaster(false)))
		if !q.Durable {
			n.editTopology().DeleteQueue(q.Name)
		}
	}
	n.run()
}

// sponsor answers a joiner, unless something is about to be announced that will make it ask again.
// The lowest member takes one at a time, or two that cannot reach each other could both get in.
func (n *Node) sponsor(joiner history.NodeID, life uint32, inTouch []uint32) {
	if !n.running || n.settling || n.sponsoring != 0 || n.members().lowest() < n.id {
		return
	}
	w := &welcome{founding: n.founding, peers: make([]peer, len(n.peers))}
	for id, p := range n.peers {
		w.peers[id] = peer{member: p.member, lost: p.lost}
	}
	w.peers[n.id].member, w.peers[joiner] = n.life, peer{}
	if !w.suits(inTouch) {
		return
	}
	w.metadata = n.shareMetadata()
	n.eachSite(func(s *site) { w.records = append(w.records, sharedRecord{s.id, s.record}) })
	n.sponsoring = setOf(joiner)
	sponsor := n.id
	n.tellPeer(joiner, func(j *Node) {
		if !j.running && j.life == life && w.suits(j.livesInTouch()) {
			j.join(w)
		}
		j.tellPeer(sponsor, func(s *Node) { s.stopSponsoring(joiner) })
	})
}

func (n *Node) stopSponsoring(joiner history.NodeID) {
	if n.sponsoring.has(joiner) {
		n.sponsoring = 0
		n.announce()
	}
}

// livesInTouch returns, by NodeID, the life that each peer has announced, or zero.
func (n *Node) livesInTouch() []uint32 {
	lives := make([]uint32, len(n.peers))
	for id, p := range n.peers {
		if p.status != nil {
			lives[id] = p.status.life
		}
	}
	return lives
}

// suits reports whether a joiner is in touch with every member, as it must be.
func (w *welcome) suits(inTouch []uint32) bool {
	for id, theirs := range w.peers {
		if theirs.member != 0 && theirs.member != inTouch[id] {
			return false
		}
	}
	return true
}

func (n *Node) join(w *welcome) {
	for id, theirs := range w.peers {
		n.peers[id].member, n.peers[id].lost = theirs.member, theirs.lost
	}
	n.founding, n.metadata = w.founding, w.metadata
	for _, shared := range w.records {
		n.site(shared.queue).install(shared.record)
	}
	n.run()
}

func (n *Node) run() {
	n.reconcileSites() // drops the queues that were deleted meanwhile, before anything acts on them
	n.running, n.needs, n.freshness = true, 0, n.now()
	n.noteChange(history.NodeJoined, 0)
	n.announce()
	for id := range n.peersWhere(func(p *peer) bool { return p.status != nil }).all() {
		n.weigh(id)
	}
	n.reconcileSites()
	if n.delayer != nil {
		n.delayer.recover()
	}
	n.raiseAlarms()
	n.pass(trap.Restarted, 0, 0)
}

func (n *Node) isMajority(others nodeSet) bool { return 2*(others.size()+1) > n.cluster.Size() }
