package checkers

import (
	"slices"

	"github.com/warren/warren/sim/history"
)

var (
	deadlineReads  = []history.Kind{history.Applied, history.Skipped}
	deadlineCauses = []history.Cause{history.Late, history.Early, history.NeverApplied}
)

// deadline holds when each owed message that has one is applied on every branch that has a consumer, and every
// group's first effect of it lands within that of its due time.
type deadline struct {
	*ledger
	applied []bool // by debt, at the root of a branch
	found   findings
}

func newDeadline(l *ledger) checker {
	if !slices.ContainsFunc(l.cast.Urgencies, func(u history.Urgency) bool { return u.Deadline > 0 }) {
		return nil
	}
	return &deadline{ledger: l}
}

func (c *deadline) observe(e *history.Event) {
	m := c.message(e.Message)
	urgency := c.cast.Urgencies[m.route]
	if m.order == 0 || urgency.Deadline == 0 || c.groupOf(e).Effect == history.NoEffect {
		return
	}
	if e.Kind == history.Skipped && !c.wasRightToSkip(c.cast.Clients[e.Client].Group, e.Message) {
		return
	}
	if root := c.debtIndex(e.Message, e.Branch.Root()); root >= 0 {
		c.applied = extend(c.applied, root)
		c.applied[root] = true
	}
	if e.Kind == history.Skipped || !c.isFirstEffect {
		return
	}
	v := Violation{Queue: e.Queue, Cause: history.Late, Message: e.Message, Client: e.Client, Extent: int64(e.At - m.due - urgency.DueAfter)}
	if v.Extent < 0 {
		v.Cause, v.Extent = history.Early, -v.Extent
	}
	if v.Extent > int64(urgency.Deadline) {
		c.found.add(v)
	}
}

func (c *deadline) conclude(found *findings) {
	found.addAll(&c.found)
	c.applied = extend(c.applied, len(c.debts))
	for i := range c.messages {
		if m := &c.messages[i]; m.owed && c.cast.Urgencies[m.route].Deadline > 0 {
			c.findUnapplied(history.MessageID(i), found)
		}
	}
}

// findUnapplied excuses a branch that no consumer reads, unless no other has one either.
func (c *deadline) findUnapplied(id history.MessageID, found *findings) {
	first, route := c.debtsOf(id)
	anyRead := slices.ContainsFunc(route, func(owes history.Debt) bool { return !owes.Unread })
	for i, owes := range route {
		if !owes.Queue.IsFork() && (!owes.Unread || !anyRead) && !c.isApplied(id, first+i, owes) {
			found.add(Violation{Queue: owes.Queue, Cause: history.NeverApplied, Message: id})
		}
	}
}

// isApplied asks it of every group that reads a stream, and of any that shares a queue.
func (c *deadline) isApplied(id history.MessageID, debt int, owes history.Debt) bool {
	applied, consumed := c.applied[debt], false
	for i := range c.cast.Groups {
		g := &c.cast.Groups[i]
		if g.Queue != owes.Queue || g.Effect == history.NoEffect {
			continue
		}
		done := c.wasRightToSkip(i, id)
		if g.Stream && !done && c.debtIndex(id, g.ShareOf(owes.Queue)) >= 0 {
			return false
		}
		applied, consumed = applied || done, true
	}
	return applied || owes.Indirect && !consumed
}
