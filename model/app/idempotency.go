package app

import (
	"time"

	"github.com/warren/warren/model/store"
	"github.com/warren/warren/model/trap"
	"github.com/warren/warren/sim/history"
)

// Strategy is how a consumer tries not to apply a message twice: an arrangement of steps around the effect.
type Strategy string

// The strategies.
const (
	NoStrategy   Strategy = "none"
	CheckThenAct Strategy = "check-then-act"
	SetNX        Strategy = "setnx"
	Lease        Strategy = "lease"
	Lock         Strategy = "lock"
	UniqueKey    Strategy = "unique-key"
	Version      Strategy = "version"
	Upsert       Strategy = "upsert"
	CalleeKey    Strategy = "callee-key"
)

var strategies = []struct {
	name  Strategy
	steps func(Effect) []step
}{
	{NoStrategy, around(nil, nil)},
	{CheckThenAct, around(&step{do: lookUpID, store: Database}, &step{do: recordID, store: Database})},
	{SetNX, around(&step{do: claimForGood, store: Cache}, nil)},
	{Lease, around(&step{do: takeLease, store: Cache}, &step{do: markDone, store: Cache})},
	{Lock, around(&step{do: takeLease, store: Cache}, &step{do: deleteClaim, store: Cache})},
	{UniqueKey, guard{row: rowOfID, stale: history.AlreadyRecorded}.steps},
	{Version, guard{row: rowOfKey, stale: history.StaleVersion}.steps},
	{Upsert, around(nil, nil)},
	{CalleeKey, func(Effect) []step { return []step{{site: trap.AfterEffect, works: true, do: callOutWithKey}} }},
}

// Choices lists the values.
func (Strategy) Choices() []Strategy {
	var names []Strategy
	for _, s := range strategies {
		names = append(names, s.name)
	}
	return names
}

// DedupKey is what a consumer recognises a message by.
type DedupKey string

// The keys.
const (
	ByMessageID  DedupKey = "message-id"
	ByBusinessID DedupKey = "business-id"
)

// Choices lists the values.
func (DedupKey) Choices() []DedupKey { return []DedupKey{ByMessageID, ByBusinessID} }

// ShardKey is what picks the shard of a store that a consumer calls.
type ShardKey string

// The keys.
const (
	ShardByID       ShardKey = "id"
	ShardByInstance ShardKey = "instance"
	ShardByTime     ShardKey = "time"
)

// Choices lists the values.
func (ShardKey) Choices() []ShardKey { return []ShardKey{ShardByID, ShardByInstance, ShardByTime} }

func (c *ConsumerConfig) effectSteps() []step {
	if c.Code != nil {
		return []step{{do: runCode}}
	}
	if c.CommitOffset == OffsetWithEffect {
		return []step{{site: trap.AfterEffect, store: Database, works: true, do: writeWithOffset}}
	}
	for _, s := range strategies {
		if s.name == c.Idempotency {
			return s.steps(c.Effect)
		}
	}
	panic("unknown idempotency strategy " + string(c.Idempotency))
}

// around puts the effect, as a call of its own, between a claim and a mark.
func around(claim, mark *step) func(Effect) []step {
	return func(kind Effect) []step {
		var steps []step
		add := func(s *step, site trap.Site) {
			if s != nil {
				steps = append(steps, step{site, s.store, s.works, s.do})
			}
		}
		effect := &step{works: true, do: callOut}
		if kind.InDatabase() {
			effect.store, effect.do = Database, writeToDatabase
		}
		add(claim, trap.AfterClaim)
		add(effect, trap.AfterEffect)
		add(mark, trap.AfterMark)
		return steps
	}
}

func (w *worker) idOf(it *item) uint32 {
	if w.consumer.config.DedupBy == ByBusinessID {
		return uint32(it.Business)
	}
	return it.ID
}

func (w *worker) shard(server *store.Server) int { return w.shardOf(w.item(), server) }

func (w *worker) shardOf(it *item, server *store.Server) int {
	c := w.consumer
	switch {
	case server.Shards == 1:
		return 0
	case c.config.ShardBy == ShardByInstance:
		return c.index % server.Shards
	case c.config.ShardBy == ShardByTime:
		return int(int64(w.deliveries[it.delivery].at/time.Second) % int64(server.Shards))
	case c.config.Idempotency == Version:
		row, _ := rowOfKey(w, it)
		return int(row % uint32(server.Shards))
	}
	return int(w.idOf(it) % uint32(server.Shards))
}

func (w *worker) table(it *item) *store.Table {
	return &w.consumer.tables[w.shardOf(it, &w.consumer.env.Database.Server)]
}

func (w *worker) applyAll() {
	unit := w.unit()
	for i := range unit {
		w.apply(&unit[i])
	}
}

func writeToDatabase(w *worker) outcome {
	if w.attempt() == failed {
		return failed
	}
	call := w.call()
	if call.Executes {
		w.applyAll()
	}
	return w.heard(call)
}

func callOut(w *worker) outcome {
	if w.attempt() == failed {
		return failed
	}
	w.applyAll()
	return proceed
}

// callOutWithKey calls a service that keeps the ids that it has acted on, in the same step.
func callOutWithKey(w *worker) outcome {
	if w.attempt() == failed {
		return failed
	}
	unit, seen := w.unit(), &w.consumer.tables[0]
	for i := range unit {
		if it := &unit[i]; seen.Version(w.idOf(it)) > 0 {
			w.skip(it, history.AlreadyRecorded)
		} else {
			seen.Write(w.idOf(it), 1)
			w.apply(it)
		}
	}
	return proceed
}

func lookUpID(w *worker) outcome {
	call, it := w.call(), w.item()
	if w.read(it, call, w.idOf(it)) > 0 && call.Answered {
		return w.skip(it, history.AlreadyRecorded)
	}
	return w.heard(call)
}

func recordID(w *worker) outcome { return guard{row: rowOfID}.commit(w) }

func (w *worker) read(it *item, call store.Call, row uint32) uint32 {
	version := w.table(it).Version(row)
	w.noteAccess(it, call, access{history.StoreRead, Database, row, 0, version})
	return version
}

// guard is a row that the effect's own transaction must move to a newer version.
type guard struct {
	row   func(*worker, *item) (row, version uint32)
	stale history.Cause
}

func rowOfID(w *worker, it *item) (row, version uint32) { return w.idOf(it), 1 }

func rowOfKey(w *worker, it *item) (row, version uint32) {
	return w.consumer.env.sourceOf(it.Business).version(it.Business)
}

// steps has an external call made while the transaction is open, since none can include it.
func (g guard) steps(effect Effect) []step {
	if !effect.InDatabase() {
		return around(&step{do: g.lock, store: Database}, &step{do: g.commit, store: Database})(effect)
	}
	return []step{{site: trap.AfterEffect, store: Database, works: true, do: g.writeWithEffect}}
}

// raise moves an item's row to its version, and reports whether it had that already, or a later one.
func (g guard) raise(w *worker, it *item, call store.Call) (stale bool) {
	table := w.table(it)
	row, version := g.row(w, it)
	found := table.Version(row)
	if call.Executes {
		table.Write(row, version)
	}
	w.noteAccess(it, call, access{history.StoreClaimed, Database, row, version, found})
	return found >= version
}

func (g guard) writeWithEffect(w *worker) outcome {
	return w.writeUnless(func(it *item, call store.Call) bool { return g.raise(w, it, call) }, g.stale)
}

// writeUnless is one transaction that applies and records each item of the unit that is not stale.
func (w *worker) writeUnless(record func(*item, store.Call) (stale bool), why history.Cause) outcome {
	if w.attempt() == failed {
		return failed
	}
	call, unit := w.call(), w.unit()
	for i := range unit {
		switch it, stale := &unit[i], record(&unit[i], call); {
		case stale && call.Answered:
			w.skip(it, why)
		case !stale && call.Executes:
			w.apply(it)
		}
	}
	return w.heard(call)
}

func (g guard) lock(w *worker) outcome {
	call, it := w.call(), w.item()
	switch row, version := g.row(w, it); {
	case !call.Answered:
		return w.fail(history.StoreFailed)
	case w.read(it, call, row) >= version:
		return w.skip(it, g.stale)
	case !w.table(it).Lock(row, w.session):
		return blocked
	default:
		w.lock, w.lockedAt = w.table(it), row
		return proceed
	}
}

func (g guard) commit(w *worker) outcome {
	call := w.call()
	g.raise(w, w.item(), call)
	return w.heard(call)
}
