package app

import (
	"github.com/warren/warren/model/store"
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
	UniqueKey    Strategy = "unique-key"
	Version      Strategy = "version"
	Upsert       Strategy = "upsert"
)

var strategies = []struct {
	name  Strategy
	steps func(external bool) []step
}{
	{NoStrategy, around(nil, nil)},
	{CheckThenAct, around(&step{do: lookUpID}, &step{do: recordID})},
	{SetNX, around(&step{do: claimForGood, inCache: true}, nil)},
	{Lease, around(&step{do: takeLease, inCache: true}, &step{do: markDone, inCache: true})},
	{UniqueKey, guard{row: rowOfID, stale: history.AlreadyRecorded}.steps},
	{Version, guard{row: rowOfKey, stale: history.StaleVersion}.steps},
	{Upsert, around(nil, nil)},
}

// Choices lists the values.
func (Strategy) Choices() []Strategy {
	var names []Strategy
	for _, s := range strategies {
		names = append(names, s.name)
	}
	return names
}

func (c *ConsumerConfig) steps() []step {
	for _, s := range strategies {
		if s.name == c.Idempotency {
			return s.steps(c.Effect == External)
		}
	}
	panic("unknown idempotency strategy " + string(c.Idempotency))
}

// Stores reports which stores the consumer's handler calls.
func (c *ConsumerConfig) Stores() (database, cache bool) {
	for _, s := range c.steps() {
		database = database || !s.inCache && (!s.works || c.Effect != External)
		cache = cache || s.inCache
	}
	return database, cache
}

// around puts the effect, as a call of its own, between a claim and a mark.
func around(claim, mark *step) func(external bool) []step {
	return func(external bool) []step {
		var steps []step
		add := func(s *step, site Site) {
			if s != nil {
				steps = append(steps, step{site, s.inCache, s.works, s.do})
			}
		}
		effect := &step{works: true, do: writeToDatabase}
		if external {
			effect.do = callOut
		}
		add(claim, AfterClaim)
		add(effect, AfterEffect)
		add(mark, AfterMark)
		return steps
	}
}

func writeToDatabase(w *worker) outcome {
	if w.attempt() == failed {
		return failed
	}
	call := w.consumer.env.Database.Call()
	if call.Executes {
		w.apply()
	}
	return w.heard(call)
}

func callOut(w *worker) outcome {
	if w.attempt() == failed {
		return failed
	}
	w.apply()
	return proceed
}

func lookUpID(w *worker) outcome {
	call := w.consumer.env.Database.Call()
	if call.Answered && w.consumer.table.Version(w.delivery.ID) > 0 {
		return w.skip(history.AlreadyRecorded)
	}
	return w.heard(call)
}

func recordID(w *worker) outcome {
	call := w.consumer.env.Database.Call()
	if call.Executes {
		w.consumer.table.Write(w.delivery.ID, 1)
	}
	return w.heard(call)
}

// What a message's key in the cache can hold.
const (
	working store.Value = iota + 1
	done
)

func (w *worker) cacheKey() store.Key { return store.Key{Space: w.consumer.space, ID: w.delivery.ID} }

// claimForGood sets a key that nothing ever removes, not even a failure of the handler.
func claimForGood(w *worker) outcome {
	env := w.consumer.env
	call := env.Cache.Call()
	if call.Executes && env.Cache.SetNX(env.now(), w.cacheKey(), done, 0) != 0 && call.Answered {
		return w.skip(history.ClaimedNotApplied)
	}
	return w.heard(call)
}

func takeLease(w *worker) outcome {
	env := w.consumer.env
	call := env.Cache.Call()
	var holds store.Value
	if call.Executes {
		holds = env.Cache.SetNX(env.now(), w.cacheKey(), working, w.consumer.group.config.Lease)
	}
	switch {
	case !call.Answered:
		return w.fail(history.StoreFailed)
	case holds == done:
		return w.skip(history.AlreadyRecorded)
	case holds == working:
		return blocked
	}
	w.undo = returnLease
	return proceed
}

func returnLease(w *worker) {
	if env := w.consumer.env; env.Cache.Call().Executes && env.Cache.Get(env.now(), w.cacheKey()) == working {
		env.Cache.Delete(w.cacheKey())
	}
}

func markDone(w *worker) outcome {
	env := w.consumer.env
	call := env.Cache.Call()
	if call.Executes {
		env.Cache.Set(env.now(), w.cacheKey(), done, 0)
	}
	return w.heard(call)
}

// guard is a row that the effect's own transaction must move to a newer version.
type guard struct {
	row   func(*worker) (row, version uint32)
	stale history.Cause
}

func rowOfID(w *worker) (row, version uint32) { return w.delivery.ID, 1 }

func rowOfKey(w *worker) (row, version uint32) {
	return w.consumer.env.sourceOf(w.delivery.Business).version(w.delivery.Business)
}

// steps has an external call made while the transaction is open, since none can include it.
func (g guard) steps(external bool) []step {
	if external {
		return around(&step{do: g.lock}, &step{do: g.commit})(true)
	}
	return []step{{site: AfterEffect, works: true, do: g.writeWithEffect}}
}

func (g guard) writeWithEffect(w *worker) outcome {
	if w.attempt() == failed {
		return failed
	}
	call, table := w.consumer.env.Database.Call(), &w.consumer.table
	row, version := g.row(w)
	switch stale := table.Version(row) >= version; {
	case stale && call.Answered:
		return w.skip(g.stale)
	case !stale && call.Executes:
		table.Write(row, version)
		w.apply()
	}
	return w.heard(call)
}

func (g guard) lock(w *worker) outcome {
	row, version := g.row(w)
	switch table := &w.consumer.table; {
	case !w.consumer.env.Database.Call().Answered:
		return w.fail(history.StoreFailed)
	case table.Version(row) >= version:
		return w.skip(g.stale)
	case !table.Lock(row, w.session):
		return blocked
	}
	w.lockedAt = row + 1
	return proceed
}

func (g guard) commit(w *worker) outcome {
	call := w.consumer.env.Database.Call()
	if call.Executes {
		w.consumer.table.Write(g.row(w))
	}
	return w.heard(call)
}
