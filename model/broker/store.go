package broker

import (
	"github.com/warren/warren/model/queue"
	"github.com/warren/warren/sim"
	"github.com/warren/warren/sim/deque"
	"github.com/warren/warren/sim/history"
)

// store is a classic queue's files on one node. It flushes at once for a confirm; other publishes, and
// all acks, wait in memory until the queue falls idle or has buffered a great many.
type store struct {
	node     *Node
	site     *site
	journal  *sim.Journal[storeEdit]
	saved    archive // what the synced part of the journal adds up to
	newest   uint64  // the greatest Seq ever saved
	used     bool
	hasLarge bool // among what is buffered is a message that goes where nothing syncs
	clean    bool // it was closed in order, so its redelivered flags can be trusted

	waiting      deque.Deque[flushWaiter]
	covered      int // how many of those the running flush will answer
	idle         *sim.Timer
	lastActivity sim.Time
}

type storeEdit struct {
	entry queue.Entry
	kind  editKind
}

type editKind uint8

const (
	addEntry editKind = iota
	removeEntry
	removeAll
)

// flushWaiter is a publish to confirm or, if then is set, something else to do.
type flushWaiter struct {
	channel queue.Channel
	ticket  uint64
	then    func()
}

func newStore(owner *site) *store {
	n := owner.node
	s := &store{node: n, site: owner}
	s.journal = sim.NewJournal(n.disk, s.save, s.flushed)
	s.idle = n.newTimer(s.flushIfIdle)
	return s
}

func (s *store) add(entry *queue.Entry) {
	if entry.Persistent() {
		edit := s.journal.Append()
		edit.entry, edit.kind = *entry, addEntry
		s.hasLarge = s.hasLarge || s.node.cluster.profile.UnsyncedFrom != 0 && entry.Size >= s.node.cluster.profile.UnsyncedFrom
		s.edited()
	}
}

func (s *store) remove(entry *queue.Entry) {
	if entry.Persistent() {
		edit := s.journal.Append()
		edit.entry.Seq, edit.kind = entry.Seq, removeEntry
		s.edited()
	}
}

// replace rewrites the files in one step, so that a crash leaves the old contents or the new.
func (s *store) replace(entries []queue.Entry) {
	s.journal.Append().kind = removeAll
	for i := range entries {
		if entries[i].Persistent() {
			*s.journal.Append() = storeEdit{entry: entries[i]}
		}
	}
	s.used = true
}

// erase deletes the files, and answers nobody.
func (s *store) erase() {
	if s.used {
		s.journal.LosePower()
		s.stopWaiting()
		s.saved, s.used, s.clean = archive{}, false, false
	}
}

func (s *store) edited() {
	s.used, s.lastActivity = true, s.node.now()
	if profile := s.node.cluster.profile; s.journal.Buffered() >= profile.BusyFlush {
		s.flush()
	} else if !s.idle.IsSet() {
		s.idle.SetAfter(profile.IdleFlush)
	}
}

// whenFlushed answers a waiter once everything added so far is on disk.
func (s *store) whenFlushed(w flushWaiter) {
	s.waiting.Push(w)
	switch {
	case s.journal.Buffered() > 0:
		s.flush()
	case s.journal.Flushing():
		s.covered = s.waiting.Len()
	default:
		s.answer(s.waiting.Pop())
	}
}

func (s *store) flush() {
	if !s.journal.Flushing() && s.journal.Buffered() > 0 {
		s.covered = s.waiting.Len()
		_, settings := s.site.declaration() // nil once it is deleted
		s.journal.Flush(settings != nil && settings.SyncsBeforeConfirm && !s.hasLarge)
		s.hasLarge = false
	}
}

func (s *store) flushIfIdle() {
	if due := s.lastActivity + s.node.cluster.profile.IdleFlush; due > s.node.now() {
		s.idle.Set(due)
	} else {
		s.flush()
	}
}

func (s *store) flushed() {
	for ; s.covered > 0; s.covered-- {
		s.answer(s.waiting.Pop())
	}
	if s.waiting.Len() > 0 || !s.idle.IsSet() {
		s.flush()
	}
	s.node.readMail()
}

func (s *store) answer(w flushWaiter) {
	if w.then != nil {
		w.then()
		return
	}
	s.node.confirm(&letter{to: queue.Subscription{Channel: w.channel}, ticket: w.ticket}, accepted)
}

func (s *store) save(edit *storeEdit) {
	switch edit.kind {
	case addEntry:
		s.saved.add(&edit.entry)
		s.newest = edit.entry.Seq
	case removeEntry:
		s.saved.remove(edit.entry.Seq)
	case removeAll:
		s.saved, s.newest = archive{}, 0
	}
}

func (s *store) stopWaiting() {
	s.idle.Stop()
	s.waiting.Truncate(0)
	s.covered = 0
}

// close leaves the files as a node's end does. It returns why each of the queue's entries may not come back.
func (s *store) close(how ending, entries []queue.Entry) func(*queue.Entry) history.Cause {
	s.stopWaiting()
	if how.clean() && entries != nil {
		s.replace(entries)
		s.journal.SyncNow()
		s.clean = true
	}
	var written uint64
	for edit := range s.journal.Crash().All() {
		if edit.kind == addEntry {
			written = edit.entry.Seq
		}
	}
	return func(entry *queue.Entry) history.Cause {
		switch {
		case how == wiped:
			return history.DiskWiped
		case !entry.Persistent():
			return history.TransientMessage
		case entry.Seq > max(written, s.newest):
			return history.Unflushed
		case entry.Seq > s.newest && how == poweredOff:
			return history.UnsyncedDisk
		}
		return history.NodeLost
	}
}

// recover reads the files back. After a crash nothing says what was delivered, so all is flagged.
func (s *store) recover() []queue.Entry {
	s.journal.SyncNow()
	entries := s.saved.values()
	for i := range entries {
		entries[i].Redelivered = entries[i].Redelivered || !s.clean
	}
	s.clean = false
	return entries
}

// confirm answers a publish, if its channel wants to know.
func (n *Node) confirm(publish *letter, v verdict) {
	if publish.ticket != 0 {
		n.post(publish.to.Channel.Node, &letter{kind: confirmLetter, to: publish.to, ticket: publish.ticket, verdict: v})
	}
}

// confirmWhenSafe accepts a publish, once it is on disk if it is persistent.
func (s *store) confirmWhenSafe(publish *letter) {
	if publish.ticket != 0 && publish.entry.Persistent() {
		s.whenFlushed(flushWaiter{channel: publish.to.Channel, ticket: publish.ticket})
	} else {
		s.node.confirm(publish, accepted)
	}
}
