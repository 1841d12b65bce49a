package checkers

import (
	"slices"

	"github.com/warren/warren/sim/history"
)

var (
	backlogReads = []history.Kind{
		history.Enqueued, history.Restored, history.Removed, history.Delivered, history.Released, history.Applied, history.QueueUp,
	}
	backlogCauses = []history.Cause{history.OverBound}
)

// backlog holds when no queue ever has more waiting than its consumers' bound.
type backlog struct {
	*ledger
	gauges  []Gauge
	deepest []history.MessageID // by queue: the message that took it to its peak
}

func newBacklog(l *ledger) checker {
	if !slices.ContainsFunc(l.cast.Groups, func(g history.Group) bool { return g.MaxBacklog != nil }) {
		return nil
	}
	return &backlog{ledger: l, gauges: NewGauges(l.cast), deepest: make([]history.MessageID, len(l.cast.Queues))}
}

func (c *backlog) observe(e *history.Event) {
	g := &c.gauges[e.Queue]
	if peak := g.Peak(); g.Follow(e) && g.Level() > peak {
		c.deepest[e.Queue] = e.Message
	}
}

func (c *backlog) conclude(found *findings) {
	for _, g := range c.cast.Groups {
		if peak := c.gauges[g.Queue].Peak(); g.MaxBacklog != nil && peak > int64(*g.MaxBacklog) {
			found.add(Violation{Queue: g.Queue, Cause: history.OverBound, Message: c.deepest[g.Queue], Count: peak - int64(*g.MaxBacklog), Extent: peak})
		}
	}
}
