package broker

import (
	"slices"

	"github.com/warren/warren/model/replica"
	"github.com/warren/warren/model/topology"
	"github.com/warren/warren/sim"
	"github.com/warren/warren/sim/history"
)

// A group is the members of a quorum queue or a stream. Its record names them and never changes; who leads is
// Raft's to say. The record's term is the group's incarnation.

// leadership is who a node believes to lead a group.
type leadership struct {
	incarnation uint32
	term        uint64
	node        history.NodeID
}

func (l leadership) follows(other leadership) bool {
	return l.incarnation > other.incarnation || l.incarnation == other.incarnation && l.term > other.term
}

func (c *Cluster) placeGroup(q *topology.Queue) {
	home := c.homeOf(q.ID)
	c.founding[q.ID] = c.Node(home).site(q.ID).newGroup(home, c.everyNode())
	for _, n := range c.nodes {
		n.site(q.ID).found(c.founding[q.ID], nil)
	}
}

// newGroup puts members on the home node and on others by chance, available ones first.
func (s *site) newGroup(home history.NodeID, available nodeSet) record {
	c := s.node.cluster
	q, settings := s.declaration()
	random, nodes := c.kernel.Stream("members of "+q.Describe("queue")), []history.NodeID{home}
	for _, set := range [...]nodeSet{available, c.everyNode() &^ available} {
		others := slices.Collect((set &^ setOf(home)).all())
		sim.Shuffle(&random, others)
		nodes = append(nodes, others...)
	}
	var group nodeSet
	for _, node := range nodes[:min(len(nodes), settings.Copies)] {
		group |= setOf(node)
	}
	return c.groupRecord(home, group)
}

func (c *Cluster) groupRecord(founder history.NodeID, group nodeSet) record {
	incarnation := c.newID()
	return record{term: incarnation, state: replicated, master: holder{node: founder, id: incarnation}, group: group}
}

// found starts a group on this node, from a machine's state if one is given.
func (s *site) found(r record, state *replica.Machine) {
	s.install(r)
	if r.group.has(s.node.id) {
		s.member = s.newMember(r.master.node, state)
	}
	s.review()
}

// changeGroup leaves a group that is deleted or replaced.
func (s *site) changeGroup(old *record) {
	r := &s.record
	if old.state == replicated && (r.state != replicated || r.term != old.term) {
		if s.member != nil {
			s.member.stop(stopped, s.deletedFor, 0)
			s.member = nil
		}
		s.endSessions()
	}
	if first := (leadership{r.term, 1, r.master.node}); r.state == replicated && first.follows(s.leader) {
		s.leader, s.heardIn = first, s.node.life
	}
}

// runMember starts this node's member, which is a learner if the node has none on its disk.
func (s *site) runMember() {
	if !s.record.group.has(s.node.id) || s.member != nil && s.member.raft.Running() {
		return
	}
	if s.member == nil {
		s.member = s.newMember(0, nil)
	}
	s.member.start()
	if s.record.group.size() == 1 {
		s.reseedIfStranded()
	}
	for _, n := range s.node.cluster.nodes {
		if other := n.knownSite(s.id); other != nil && other.member != nil {
			other.member.considerReseeding()
		}
	}
}

func (m *member) considerReseeding() {
	if c := m.node.cluster; m.raft.Running() && !m.raft.Votes() && !c.reseed.IsSet() {
		c.reseed.SetAfter(mendDelay)
	}
}

func (c *Cluster) considerReseeding() {
	for _, n := range c.nodes {
		n.eachMember((*member).considerReseeding)
	}
}

func (c *Cluster) reseedStrandedGroups() {
	for _, n := range c.nodes {
		n.eachMember(func(m *member) { m.site.reseedIfStranded() })
	}
	for _, n := range c.nodes {
		n.readMail()
	}
}

// reseedIfStranded is what an operator, or a stream's coordinator, does when too few members have a say ever to
// agree again: it starts a new group from the best copy left. It waits until it can ask them all.
func (s *site) reseedIfStranded() {
	c, r := s.node.cluster, s.record
	var members []*member
	voters := 0
	for id := range r.group.all() {
		other := c.Node(id).knownSite(s.id)
		if other == nil || other.record.term != r.term || other.member == nil || !other.member.raft.Running() || !s.node.reaches(id) {
			return
		}
		if members = append(members, other.member); other.member.raft.Votes() {
			voters++
		}
	}
	if 2*voters > len(members) {
		return
	}
	best := slices.MaxFunc(members, (*member).compare)
	best.stop(stopped, history.NodeLost, history.Outage)
	best.salvaging = true
	best.raft.EachUnapplied(best.machine.Apply)
	best.machine.ReleaseAll(s.node.now())
	best.site.noteQueue(history.QueueDown, history.ForcedRecovery)
	fresh := c.groupRecord(best.node.id, r.group)
	for _, n := range c.nodes {
		if other := n.knownSite(s.id); n.running && other != nil && other.record.term == r.term {
			other.deletedFor = history.NodeLost
			other.found(fresh, best.machine)
		}
	}
}

// reaches reports whether letters get to RabbitMQ on a node, whether or not Mnesia counts it as a member.
func (n *Node) reaches(id history.NodeID) bool { return id == n.id || n.peers[id].reached != 0 }

// reviewReach follows any change in what this node has heard from a peer.
func (n *Node) reviewReach(id history.NodeID) {
	p := &n.peers[id]
	var life uint32
	if p.status != nil && p.status.running {
		life = p.status.life
	}
	if p.reached != life && p.reached != 0 {
		p.reached = 0
		n.eachMember(func(m *member) { m.reachChanged(id) })
	}
	if p.reached != life {
		p.reached = life
		n.eachMember(func(m *member) { m.reachChanged(id) })
		n.cluster.considerReseeding()
	}
}

// eachMember visits the members that are running.
func (n *Node) eachMember(visit func(*member)) {
	for _, s := range n.sites {
		if s != nil && s.member != nil && s.member.raft.Running() {
			visit(s.member)
		}
	}
}
