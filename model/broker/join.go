package broker

import "github.com/warren/warren/sim/history"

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
		joiner, life := n.id, n.life
		n.post(running.lowest(), &letter{kind: membershipErrand, errand: func(s *Node) { s.sponsor(joiner, life) }})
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

// sponsor answers a joiner, unless this node is about to announce a change that will make it ask again.
func (n *Node) sponsor(joiner history.NodeID, life uint32) {
	if !n.running || n.settling {
		return
	}
	w := &welcome{founding: n.founding, peers: make([]peer, len(n.peers)), metadata: n.shareMetadata()}
	for id, p := range n.peers {
		w.peers[id] = peer{member: p.member, lost: p.lost}
	}
	w.peers[n.id].member, w.peers[joiner] = n.life, peer{}
	n.eachSite(func(s *site) { w.records = append(w.records, sharedRecord{s.id, s.record}) })
	n.post(joiner, &letter{kind: membershipErrand, errand: func(j *Node) {
		if !j.running && j.life == life {
			j.join(w)
		}
	}})
}

func (n *Node) join(w *welcome) {
	for id, theirs := range w.peers {
		if s := n.peers[id].status; theirs.member != 0 && (s == nil || s.life != theirs.member) {
			return // it must be in touch with every member
		}
	}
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
	n.running, n.needs, n.freshness = true, 0, n.now()
	n.noteChange(history.NodeJoined, 0)
	n.announce()
	for id := range n.peersWhere(func(p *peer) bool { return p.status != nil }).all() {
		n.weigh(id)
	}
	n.reconcileSites()
}

func (n *Node) isMajority(others nodeSet) bool { return 2*(others.size()+1) > n.cluster.Size() }
