package checkers

import (
	"slices"

	"github.com/warren/warren/sim/history"
)

var (
	linearizableReads = []history.Kind{
		history.Published, history.Confirmed, history.Subscribed, history.Received, history.Settled, history.Unsubscribed,
		history.Enqueued, history.Refused, history.Removed, history.Delayed, history.Held, history.QueueUp, history.NodeChanged,
		history.FaultBegan, history.StoreRead, history.StoreClaimed, history.StoreWrote,
	}
	linearizableCauses = []history.Cause{
		history.Vanished, history.NeverSent, history.Reappeared, history.OutOfOrder, history.Outranked, history.StoreInconsistent,
	}
)

// linearizable holds when each queue behaves as one sequential queue, and each key of a store as one register.
type linearizable struct {
	queues *queueLogs
	stores *storeLogs
}

func newLinearizable(l *ledger) checker {
	if l.cast.Disciplines == nil {
		return nil
	}
	return &linearizable{newQueueLogs(l), &storeLogs{cast: l.cast, registers: map[registerKey]*register{}}}
}

func (c *linearizable) observe(e *history.Event) {
	if e.Kind == history.FaultBegan || slices.Contains([]history.Kind{history.StoreRead, history.StoreClaimed, history.StoreWrote}, e.Kind) {
		c.stores.observe(e)
	}
	c.queues.observe(e)
}

func (c *linearizable) conclude(found *findings) {
	for id := range c.queues.logs {
		c.queues.judge(history.QueueID(id), found)
	}
	c.stores.judge(found)
}
