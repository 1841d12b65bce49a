# Bugs for `make planted`. Each replaces `old`, which its file has once, with `new`, in a build for that test alone.
# PLANTED is true only while the bug is on. `on` is a set-up from planted_test.go, and `with` changes it as --set would.

- name: confirm-before-replicating
  what: A mirrored queue confirms once its master alone has the message
  on: mirrored
  file: model/broker/confirm.go
  old: "	return ch.lastTicket\n"
  new: "if PLANTED { w.unheard = setOf(s.record.master.node) }\nreturn ch.lastTicket\n"
- name: promote-the-youngest
  what: The youngest mirror is promoted
  on: mirrored
  file: model/broker/failover.go
  old: "	switch {\n	case len(heirs) == 0:"
  new: "if PLANTED { slices.Reverse(heirs) }\nswitch {\ncase len(heirs) == 0:"
- name: when-synced-ignored
  what: An unsynchronised mirror is promoted in spite of `when-synced`
  on: two-copies
  file: model/broker/failover.go
  old: "case settings.Mirroring.PromoteOnFailure ||"
  new: "case PLANTED || settings.Mirroring.PromoteOnFailure ||"
- name: synced-from-the-start
  what: A new mirror counts as synchronised while its sync is still running
  on: two-copies
  file: model/broker/mirrorsync.go
  old: "added.synced = m.track(added)"
  new: "added.synced = m.track(added) || PLANTED"
- name: sync-skips-unacked
  what: A mirror's sync leaves out what is unacknowledged
  on: two-copies
  file: model/broker/mirrorsync.go
  old: "		m.readBatch()\n	}\n}\n\n// track"
  new: "if PLANTED { m.sync.entries = m.sync.entries[min(len(m.sync.entries), m.queue.Len()-m.queue.Ready()):] }\nm.readBatch()\n}\n}\n\n// track"
- name: mirror-forgets-on-delivery
  what: Mirrors drop a message when it is delivered, not when it is acknowledged
  on: mirrored
  file: model/broker/master.go
  old: "	m.node.post(to.Channel.Node, &letter{kind: deliverLetter,"
  new: "if PLANTED { m.tellMirrors(&letter{kind: forgetLetter, entry: *entry}) }\nm.node.post(to.Channel.Node, &letter{kind: deliverLetter,"
- name: promotion-drops-pending
  what: A promoted mirror discards the publishes that the old master never spoke of
  on: mirrored
  with: p.confirm_timeout=null
  file: model/broker/failover.go
  old: "			s.master.open(l)\n"
  new: "if !PLANTED { s.master.open(l) }\n"
- name: dead-replica-accepts
  what: A publish is confirmed when the replica that it waits for has died
  on: unreplicated
  file: model/broker/confirm.go
  old: "w.accepted = v == accepted ||"
  new: "w.accepted = v == accepted || PLANTED && v == absent ||"
- name: consumers-outlive-their-node
  what: A master keeps the deliveries of a node that is gone
  on: mirrored
  with: broker.consumer_timeout=0s
  file: model/broker/site.go
  old: "func (s *site) releaseChannelsOn(lost history.NodeID) {\n	if s.master != nil {"
  new: "func (s *site) releaseChannelsOn(lost history.NodeID) {\n	if s.master != nil && !PLANTED {"

- name: confirm-before-flush
  what: A classic queue confirms before it writes
  on: single
  file: model/broker/store.go
  old: "if publish.ticket != 0 && publish.entry.Persistent() {"
  new: "if !PLANTED && publish.ticket != 0 && publish.entry.Persistent() {"
- name: flush-without-sync
  what: A 3.10 classic queue writes but does not sync
  on: single
  file: model/broker/store.go
  old: "s.journal.Flush(settings != nil &&"
  new: "s.journal.Flush(!PLANTED && settings != nil &&"
- name: confirm-with-the-running-flush
  what: A publish that arrives during a flush is confirmed with it
  on: single
  with: p.arrivals=poisson
  file: model/broker/store.go
  old: "func (s *store) flushed() {\n"
  new: "func (s *store) flushed() {\nif PLANTED { s.covered = s.waiting.Len() }\n"
- name: recovery-drops-the-last
  what: Recovery after a crash takes the last entry for a torn write
  on: single
  file: model/broker/store.go
  old: "	entries := s.saved.values()\n"
  new: "entries := s.saved.values()\nif PLANTED && !s.clean && len(entries) > 0 { entries = entries[:len(entries)-1] }\n"
- name: requeue-at-the-tail
  what: A classic queue requeues at the tail
  on: ordered
  file: model/queue/unacked.go
  old: "		q.ready.restore(entry)\n"
  new: "if PLANTED { q.ready.push(entry) } else { q.ready.restore(entry) }\n"
- name: unacked-lost-on-close
  what: A closing channel's oldest delivery is dropped
  on: single
  file: model/queue/unacked.go
  old: "	for _, index := range held {\n		if entry :="
  new: "if PLANTED && len(held) > 0 { q.checkIn(held[0]); held = held[1:] }\nfor _, index := range held {\n		if entry :="
- name: dropped-on-the-third-loss
  what: A message is dropped the third time that its consumer is lost, though there is no limit
  on: quorum
  file: model/queue/unacked.go
  old: "if int64(entry.Returns) > q.rules.DeliveryLimit {"
  new: "if int64(entry.Returns) > q.rules.DeliveryLimit || PLANTED && entry.Returns > 2 {"
- name: priority-ignored
  what: The lowest priority goes first
  on: single
  with: "q.x-max-priority=2 ; p.mix=[{priority: 2}, {priority: 0}] ; check=[linearizable]"
  file: model/queue/queue.go
  old: "	entry.Priority = q.rules.level(entry.Priority)\n"
  new: "entry.Priority = q.rules.level(entry.Priority)\nif PLANTED { entry.Priority = q.rules.MaxPriority - entry.Priority }\n"

- name: commit-without-a-majority
  what: A leader commits what it alone has written
  on: quorum
  file: model/raft/replication.go
  old: "return p.votes && p.match >= index }"
  new: "return PLANTED || p.votes && p.match >= index }"
- name: confirm-on-append
  what: A quorum queue's channel confirms as it sends the publish to the leader
  on: quorum
  file: model/broker/session.go
  old: "		session.stallIfBehind()\n"
  new: "if PLANTED { ticket, ch := l.ticket, session.channel; n.tell(n.id, func(*Node) { if !ch.closed { ch.confirmed(ticket, n.id, accepted) } }) }\nsession.stallIfBehind()\n"
- name: no-resend-to-a-new-leader
  what: A channel does not send a new leader what the old one had not applied
  on: quorum
  with: p.confirm_timeout=null ; broker.consumer_timeout=0s
  file: model/broker/session.go
  old: "		s.site.sendCommand(to, &next.Command)\n"
  new: "if !PLANTED { s.site.sendCommand(to, &next.Command) }\n"
- name: no-redelivery-after-election
  what: A new leader does not send again the deliveries that the old one had in flight
  on: quorum
  with: broker.consumer_timeout=0s
  file: model/broker/leader.go
  old: "	if q := l.machine.Queue; q != nil {\n		q.Redeliver"
  new: "	if q := l.machine.Queue; q != nil && !PLANTED {\n		q.Redeliver"
- name: dead-letter-unconfirmed
  what: At-least-once dead-lettering takes a nack for an ack
  on: dead-letters
  file: model/broker/forwarder.go
  old: "func (f *forwarder) answered(publish uint64, refused bool) {\n"
  new: "func (f *forwarder) answered(publish uint64, refused bool) {\nrefused = refused && !PLANTED\n"

- name: unconfirmed-taken-for-sent
  what: A producer that loses its connection takes its oldest unconfirmed publish for sent
  on: single
  file: model/app/sender.go
  old: "		s.owner.answered(&pending[i], history.ConnectionLost)\n"
  new: "if PLANTED && i == 0 { s.owner.answered(&pending[i], history.NoCause); continue }\ns.owner.answered(&pending[i], history.ConnectionLost)\n"
- name: nack-taken-for-ack
  what: A producer takes a nack for an ack
  on: unreplicated
  file: model/app/sender.go
  old: "	case nacked:"
  new: "	case nacked && !PLANTED:"
- name: fresh-id-on-resend
  what: A resend gets a new `message-id`
  on: single
  file: model/app/producer.go
  old: "p.config.IDs == PerPublish {"
  new: "(PLANTED || p.config.IDs == PerPublish) {"
- name: skip-the-rollback
  what: The outbox row stays when the database fails the transaction
  on: outbox
  file: model/app/commit.go
  old: "		p.rollBack(id, why)\n"
  new: "if p.rollBack(id, why); PLANTED { p.outbox.insert(id) }\n"
- name: outbox-marked-before-confirm
  what: A relay marks a row as it publishes it
  on: outbox
  file: model/app/outbox.go
  old: "	return r.pass(trap.AfterPublishing, id)\n"
  new: "if PLANTED { r.outbox.mark(id) }\nreturn r.pass(trap.AfterPublishing, id)\n"
- name: id-recorded-after-the-effect
  what: The unique key is written in a second transaction, after the effect
  on: single
  file: model/app/idempotency.go
  old: "	if !effect.InDatabase() {\n		return around("
  new: "	if !effect.InDatabase() || PLANTED {\n		return around("
- name: id-recorded-before-the-effect
  what: The unique key is committed first, in a transaction of its own
  on: single
  file: model/app/idempotency.go
  old: "	return []step{{site: trap.AfterEffect, store: Database, works: true, do: g.writeWithEffect}}"
  new: "if PLANTED { return around(&step{store: Database, do: func(w *worker) outcome { call := w.call(); if g.raise(w, w.item(), call) && call.Answered { return w.skip(w.item(), history.ClaimedNotApplied) }; return w.heard(call) }}, nil)(effect) }\nreturn []step{{site: trap.AfterEffect, store: Database, works: true, do: g.writeWithEffect}}"
- name: timeout-taken-for-commit
  what: A handler takes a database timeout for a commit
  on: single
  file: model/app/worker.go
  old: "	if !call.Answered {\n		return w.fail(history.StoreFailed)"
  new: "	if !call.Answered && !PLANTED {\n		return w.fail(history.StoreFailed)"
- name: ack-before-the-forward
  what: A relay acknowledges without waiting for its publish's confirm
  on: relay
  file: model/app/onward.go
  old: "	if route.Confirm {\n		return waiting"
  new: "	if PLANTED { w.round++; w.awaited = 0 }\nif route.Confirm && !PLANTED {\n		return waiting"
- name: ack-before-parking
  what: A failed message is acknowledged before it is parked
  on: parking
  file: model/app/failure.go
  old: "		w.run(&c.handler.park, 0)\n"
  new: "if PLANTED { c.settle(d, amqp.BasicAck, 0); d.channel = -1 }\nw.run(&c.handler.park, 0)\n"
- name: offset-outside-the-transaction
  what: A stream's offset is stored just after the effect's transaction
  on: stream
  file: model/app/idempotency.go
  old: "	if c.CommitOffset == OffsetWithEffect {\n"
  new: "if c.CommitOffset == OffsetWithEffect && PLANTED { return around(nil, &step{store: Database, do: storeOffset})(c.Effect) }\nif c.CommitOffset == OffsetWithEffect {\n"
- name: setnx-overwrites
  what: The cache's SETNX writes even when the key is there
  on: single
  with: c.idempotency=lease ; c.instances=2 ; c.lease=1s ; check=[linearizable]
  file: model/store/cache.go
  old: "	if old == 0 {"
  new: "	if old == 0 || PLANTED {"
