package app

import (
	"github.com/warren/warren/model/store"
	"github.com/warren/warren/sim"
	"github.com/warren/warren/sim/history"
)

// What a message's key in the cache can hold.
const (
	working store.Value = iota + 1
	done
)

func (w *worker) cacheKey() store.Key {
	return store.Key{Space: w.consumer.space, Shard: uint32(w.shard(&w.consumer.env.Cache.Server)), ID: w.idOf(w.item())}
}

func (w *worker) noteCache(kind history.Kind, call store.Call, value, found store.Value) {
	w.noteAccess(w.item(), call, access{kind, Cache, w.idOf(w.item()), uint32(value), uint32(found)})
}

// claim returns what the key held.
func (w *worker) claim(call store.Call, value store.Value, life sim.Time) (found store.Value) {
	if env := w.consumer.env; call.Executes {
		found = env.Cache.SetNX(env.now(), w.cacheKey(), value, life)
	}
	w.noteCache(history.StoreClaimed, call, value, found)
	return found
}

// claimForGood sets a key that not even a failure of the handler removes.
func claimForGood(w *worker) outcome {
	call := w.call()
	if w.claim(call, done, w.consumer.config.DedupTTL) != 0 && call.Answered {
		return w.skip(w.item(), history.ClaimedNotApplied)
	}
	return w.heard(call)
}

func takeLease(w *worker) outcome {
	call := w.call()
	switch holds := w.claim(call, working, w.consumer.config.Lease); {
	case !call.Answered:
		return w.fail(history.StoreFailed)
	case holds == done:
		return w.skip(w.item(), history.AlreadyRecorded)
	case holds == working:
		return blocked
	}
	w.undo = returnLease
	return proceed
}

func returnLease(w *worker) {
	env := w.consumer.env
	if call := env.Cache.Call(); env.Cache.Get(env.now(), w.cacheKey()) == working {
		w.unclaim(call)
	}
}

func markDone(w *worker) outcome {
	env, call := w.consumer.env, w.call()
	if call.Executes {
		env.Cache.Set(env.now(), w.cacheKey(), done, w.consumer.config.DedupTTL)
	}
	w.noteCache(history.StoreWrote, call, done, 0)
	return w.heard(call)
}

func deleteClaim(w *worker) outcome {
	call := w.call()
	w.unclaim(call)
	return w.heard(call)
}

func (w *worker) unclaim(call store.Call) {
	if call.Executes {
		w.consumer.env.Cache.Delete(w.cacheKey())
	}
	w.noteCache(history.StoreWrote, call, 0, 0)
}
