package app

import (
	"maps"

	"github.com/warren/warren/model/amqp"
	"github.com/warren/warren/model/store"
	"github.com/warren/warren/sim/history"
)

// OffsetPoint is when a consumer of a stream stores how far it has got.
type OffsetPoint string

// The points.
const (
	OffsetNever      OffsetPoint = "never"
	OffsetBefore     OffsetPoint = "before"
	OffsetAfter      OffsetPoint = "after"
	OffsetWithEffect OffsetPoint = "with-effect"
)

// Choices lists the values.
func (OffsetPoint) Choices() []OffsetPoint {
	return []OffsetPoint{OffsetNever, OffsetBefore, OffsetAfter, OffsetWithEffect}
}

// subscriptionArguments reports false if the database cannot say where to resume.
func (c *consumer) subscriptionArguments() (amqp.Table, bool) {
	if c.config.CommitOffset == OffsetNever {
		return c.config.Arguments, true
	}
	answered := c.env.Database.Call().Answered
	if c.resumeAt == 0 {
		return c.config.Arguments, answered
	}
	arguments := amqp.Table{}
	maps.Copy(arguments, c.config.Arguments)
	arguments["x-stream-offset"] = int64(c.resumeAt)
	return arguments, answered
}

func (w *worker) passOffset(it *item, call store.Call) {
	if !it.last {
		return
	}
	next := w.deliveries[it.delivery].offset + 1
	if w.noteAccess(it, call, access{history.StoreWrote, Database, offsetKey, next, 0}); call.Executes {
		w.consumer.resumeAt = next
	}
}

func storeOffset(w *worker) outcome {
	call, unit := w.call(), w.unit()
	for i := range unit {
		w.passOffset(&unit[i], call)
	}
	return w.heard(call)
}

// writeWithOffset moves the offset on in the effect's own transaction, and skips what is behind it.
func writeWithOffset(w *worker) outcome {
	return w.writeUnless(func(it *item, call store.Call) bool {
		w.noteAccess(it, call, access{history.StoreRead, Database, offsetKey, 0, w.consumer.resumeAt})
		stale := w.deliveries[it.delivery].offset < w.consumer.resumeAt
		if !stale {
			w.passOffset(it, call)
		}
		return stale
	}, history.StaleVersion)
}
