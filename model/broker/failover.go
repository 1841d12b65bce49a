package broker

import (
	"slices"

	"github.com/warren/warren/model/queue"
	"github.com/warren/warren/model/trap"
	"github.com/warren/warren/sim/history"
)

// review does whatever falls to this node, given the record and the members that it knows of.
func (s *site) review() {
	s.openEarly()
	n, r := s.node, &s.record
	switch {
	case n.running && r.state == replicated:
		s.runMember()
	case !n.running || n.settling || r.state == nonexistent:
	case s.master != nil:
		s.master.reviewMirrors()
	case r.state != live && r.master.node == n.id:
		s.recover()
	case r.state == live && n.isGone(r.master):
		s.succeed()
	case r.state != live:
		s.deleteIfTransient()
	case s.mirror != nil:
		s.mirror.dropOrphanedPublishes()
	}
}

// succeed deals with a dead master. Every member picks the same heir, the eldest mirror, and only that one acts.
func (s *site) succeed() {
	n, r := s.node, s.record
	_, settings := s.declaration()
	heirs := slices.DeleteFunc(slices.Clone(r.mirrors), n.isGone)
	switch {
	case len(heirs) == 0:
		s.install(r.without(s.stateWithoutMaster(false)))
		s.review()
	case heirs[0].node != n.id:
	case settings.Mirroring.PromoteOnFailure || slices.ContainsFunc(heirs, isSynced):
		s.promote(heirs[1:])
	default:
		s.noteQueue(history.QueueDown, history.PromotionRefused)
		s.publishRecord(r.without(orphaned))
		s.review()
	}
}

func (s *site) stateWithoutMaster(clean bool) availability {
	switch _, settings := s.declaration(); {
	case settings.Mirroring.Mode != "":
		return halted
	case clean:
		return shutDown
	}
	return crashed
}

func (s *site) newRecord(replicaID uint32) record {
	n := s.node
	return record{term: n.cluster.newID(), state: live, master: holder{node: n.id, life: n.life, id: replicaID}}
}

// recover starts a master from this node's disk, which is empty for a new queue.
func (s *site) recover() {
	cause := history.NodeRestarted
	if s.record.term == 0 {
		cause = history.Declared
	}
	r := s.newRecord(s.node.cluster.newID())
	delete(s.node.cluster.lastHeld, s.id)
	s.startMaster(&r, s.store.recover(), cause)
	s.publishRecord(r)
	s.tellMaster((*master).advance) // by errand, so that the node's other queues are up to take dead letters
	s.review()
}

// promote makes this node's mirror the master. It cannot know what was delivered, so it flags everything.
func (s *site) promote(others []holder) {
	heir, old := s.mirror, s.record.master.node
	entries := heir.entries.values()
	for i := range entries {
		entries[i].Redelivered = true
	}
	r := s.newRecord(heir.id)
	r.mirrors, s.mirror = others, nil
	s.startMaster(&r, entries, history.MirrorPromoted)
	s.noteLeftBehind(old, heir)
	for i := range r.mirrors {
		r.mirrors[i].synced = s.master.track(r.mirrors[i])
	}
	s.share(r)
	s.master.alignMirrors(r.mirrors, entries)
	s.install(r)
	s.master.advance()
	for i := range heir.publishes {
		for l := range heir.publishes[i].All() {
			l.entry.Redelivered = true
			s.master.open(l)
		}
	}
	s.review()
	s.node.pass(trap.Promoted, s.id, 0)
}

// end is this queue's part in its node going down.
func (s *site) end(how ending) {
	if s.member != nil {
		s.member.end(how)
	}
	s.mirror, s.early, s.sessions, s.unsent = nil, nil, nil, nil
	if s.master == nil {
		s.store.close(how, nil)
		return
	}
	q, settings := s.declaration()
	entries := s.master.queue.Entries()
	s.node.cluster.lastHeld[s.id] = entries
	explain := s.store.close(how, entries)
	split := settings.Mirroring.Mode != "" && (how == lostPartition || s.hasRival())
	s.stopMaster(func(entry *queue.Entry) history.Cause {
		switch {
		case split:
			return history.PartitionLoser
		case !q.Durable:
			return history.TransientQueue
		}
		return explain(entry)
	}, history.Outage)
	handsOver := len(s.record.mirrors) > 0 &&
		(settings.Mirroring.PromoteOnShutdown || slices.ContainsFunc(s.record.mirrors, isSynced))
	// Where routing forgets down queues, the other nodes see to that once this one is gone, however it went.
	leftToOthers := settings.Mirroring.Mode == "" && s.node.cluster.profile.ForgetsDownQueues
	if how.clean() && !handsOver && !leftToOthers {
		if len(s.record.mirrors) > 0 {
			s.noteQueue(history.QueueDown, history.PromotionRefused)
		}
		s.publishRecord(s.record.without(s.stateWithoutMaster(true)))
	}
}
