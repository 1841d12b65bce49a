package broker

import (
	"slices"

	"github.com/warren/warren/model/queue"
	"github.com/warren/warren/model/replica"
	"github.com/warren/warren/model/topology"
	"github.com/warren/warren/model/trap"
	"github.com/warren/warren/sim/history"
)

// site is all that one node has of one queue: its record, perhaps a master, a mirror or a member, and a store.
type site struct {
	node    *Node
	id      history.QueueID
	record  record
	holders nodeSet // of the record
	master  *master
	mirror  *mirror
	store   *store
	used    usage

	member   *member
	leader   leadership
	heardIn  uint32              // the life of this node in which it last heard of a leader
	unsent   []replica.Command   // until then; RabbitMQ would have read the leader's name while it booted
	sessions map[uint32]*session // by channel
	readers  []*reader
	watchers []*channel

	deadLetters deadLetterCache
	streamForm  streamForm
	deletedFor  history.Cause

	seen  [MaxNodes + 1]uint64 // by node: the last of its publishes that a master has dealt with
	early []letter             // publishes addressed by a record that has yet to arrive here

	undeclared record // one that overtook the queue's declaration, which comes by way of another node
}

func (n *Node) knownSite(id history.QueueID) *site {
	if int(id) < len(n.sites) {
		return n.sites[id]
	}
	return nil
}

func (n *Node) site(id history.QueueID) *site {
	if s := n.knownSite(id); s != nil {
		return s
	}
	if missing := int(id) + 1 - len(n.sites); missing > 0 {
		n.sites = append(n.sites, make([]*site, missing)...)
	}
	s := &site{node: n, id: id, deletedFor: history.NodeLost}
	n.sites[id], s.store = s, newStore(s)
	return s
}

// eachSite visits the queues that exist.
func (n *Node) eachSite(visit func(*site)) {
	for _, s := range n.sites {
		if s != nil && s.record.state != nonexistent {
			visit(s)
		}
	}
}

func (s *site) declaration() (*topology.Queue, *topology.Settings) {
	return s.node.topology.QueueByID(s.id)
}

func (n *Node) learn(records []sharedRecord) {
	for _, shared := range records {
		s := n.site(shared.queue)
		switch q, _ := s.declaration(); {
		case shared.record.version() <= s.record.version():
		case q != nil && (q.Type() != topology.Classic) == (shared.record.state == replicated):
			s.install(shared.record)
			s.review()
		case shared.record.state != replicated && shared.record.term > s.record.term && shared.record.version() > s.undeclared.version():
			s.undeclared = shared.record
		}
	}
}

// create gives a newly declared queue its first record. The home node starts the master.
func (s *site) create(home history.NodeID) {
	r := record{state: halted, master: holder{node: home}}
	if s.undeclared.term > s.record.term {
		r = s.undeclared
	}
	s.install(r)
	s.review()
}

// publishRecord makes a record of this node's writing known, here and to every member.
func (s *site) publishRecord(r record) {
	s.share(r)
	s.install(r)
}

func (s *site) share(r record) {
	records := []sharedRecord{{s.id, r}}
	s.node.tellMembers(func(m *Node) { m.learn(records) })
}

// install makes this node's replica and channels agree with a record.
func (s *site) install(r record) {
	n, old := s.node, s.record
	s.record, s.holders = r, 0
	for _, h := range r.holders() {
		s.holders |= setOf(h.node)
	}
	if s.master != nil && (r.state != live || r.master.id != s.master.id) {
		cause := history.PartitionLoser // only a split gives a running master a successor
		if r.state == nonexistent {
			cause = s.deletedFor
		}
		s.stopMaster(func(*queue.Entry) history.Cause { return cause }, 0)
	}
	mine := slices.IndexFunc(r.mirrors, func(m holder) bool { return m.node == n.id && m.life == n.life })
	switch {
	case mine >= 0 && (s.mirror == nil || s.mirror.id != r.mirrors[mine].id):
		s.startMirror(r.mirrors[mine].id)
	case mine < 0 && r.master.node != n.id:
		s.mirror = nil
		s.store.erase()
	}
	s.changeGroup(&old)
	departed := r.departedSince(&old)
	s.eachWatcher(func(ch *channel) { ch.recordChanged(s, departed) })
}

func (s *site) openEarly() {
	early := s.early
	s.early = nil
	for i := range early {
		s.open(&early[i])
	}
}

func (s *site) open(l *letter) {
	switch {
	case l.kind == publishLetter && l.version > s.record.version():
		s.early = append(s.early, *l)
	case s.master != nil:
		s.master.open(l)
	case s.mirror != nil:
		s.mirror.open(l)
	case l.kind == publishLetter:
		s.node.confirm(l, absent)
	}
}

// tellMaster has the master do something, if it is still there when the errand arrives.
func (s *site) tellMaster(work func(*master)) {
	if s.record.state != live {
		return
	}
	id, masterID := s.id, s.record.master.id
	s.node.post(s.record.master.node, &letter{kind: masterErrand, queue: id, errand: func(n *Node) {
		if m := n.sites[id].master; m.id == masterID {
			work(m)
		}
	}})
}

func (s *site) releaseChannelsOn(lost history.NodeID) {
	if s.master != nil {
		s.tellMaster(func(m *master) { m.release(func(c queue.Channel) bool { return c.Node == lost }, history.ConsumerLost) })
	}
}

// greet tells a new member what it may have missed of a queue while joining, and perhaps gives it a mirror.
func (s *site) greet() {
	switch r := s.record; {
	case s.master != nil:
		r.revision += 2 // outranks the record that the member wrote itself, if it had lost this node
		s.publishRecord(r)
	case r.state == orphaned || r.state == replicated:
		s.share(r)
	}
	s.review()
}

func (s *site) reconfigure() {
	if s.master != nil {
		_, settings := s.declaration()
		s.master.reconfigure(settings)
	}
	if s.member != nil && s.member.leader != nil {
		s.member.leader.reconfigure()
	}
	s.review()
}

// delete removes all trace of a queue that is no longer declared.
func (s *site) delete(why history.Cause) {
	if s.record.state != nonexistent {
		s.deletedFor = why
		s.install(record{term: s.record.term, revision: s.record.revision + 1})
	}
}

// note records something that happened to an entry here.
func (s *site) note(kind history.Kind, entry *queue.Entry, cause history.Cause) *history.Event {
	event := s.noteQueue(kind, cause)
	event.Message, event.Branch, event.Copy = entry.Business, entry.Branch, entry.Copy
	return event
}

func (s *site) noteEnqueued(entry *queue.Entry, dead bool) {
	if event := s.note(history.Enqueued, entry, history.NoCause); dead {
		event.Flags = history.DeadLettered
	}
	s.node.pass(trap.Enqueued, s.id, entry.Business)
}

func (s *site) noteRequeued(entry *queue.Entry, cause history.Cause) {
	s.note(history.Requeued, entry, cause)
	s.node.pass(trap.Requeued, s.id, entry.Business)
}

// noteOutage records that an entry leaves with its master or leader.
func (s *site) noteOutage(entry *queue.Entry, unacked bool, cause history.Cause, flags history.Flags) {
	if unacked {
		flags |= history.Unacked
	}
	s.note(history.Removed, entry, cause).Flags = flags
}

func (s *site) noteQueue(kind history.Kind, cause history.Cause) *history.Event {
	event := s.node.cluster.recorder.Add(kind)
	event.Queue, event.Node, event.Cause = s.id, s.node.id, cause
	return event
}
