package checkers

import (
	"slices"

	"github.com/warren/warren/sim/history"
)

var (
	deadlineReads  = []history.Kind{history.Applied}
	deadlineCauses = []history.Cause{history.Late, history.Early, history.NeverApplied}
)

// deadline holds when each owed message that has one is applied, and every group's first effect of it lands
// within that of its due time.
type deadline struct {
	*ledger
	applied history.MessageSet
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
	if m.order == 0 || urgency.Deadline == 0 || !c.isFirstEffect || c.groupOf(e).Effect == history.NoEffect {
		return
	}
	c.applied.Add(e.Message)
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
	for i := range c.messages {
		if m, id := &c.messages[i], history.MessageID(i); m.owed && c.cast.Urgencies[m.route].Deadline > 0 && !c.applied.Has(id) {
			found.add(Violation{Queue: c.cast.Routes[m.route][0].Queue, Cause: history.NeverApplied, Message: id})
		}
	}
}
