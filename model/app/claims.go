package app

import (
	"github.com/warren/warren/model/store"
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

// claimForGood sets a key that not even a failure of the handler removes.
func claimForGood(w *worker) outcome {
	env, call := w.consumer.env, w.call()
	if call.Executes && env.Cache.SetNX(env.now(), w.cacheKey(), done, w.consumer.config.DedupTTL) != 0 && call.Answered {
		return w.skip(w.item(), history.ClaimedNotApplied)
	}
	return w.heard(call)
}

func takeLease(w *worker) outcome {
	env, call := w.consumer.env, w.call()
	var holds store.Value
	if call.Executes {
		holds = env.Cache.SetNX(env.now(), w.cacheKey(), working, w.consumer.config.Lease)
	}
	switch {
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
	if env := w.consumer.env; env.Cache.Call().Executes && env.Cache.Get(env.now(), w.cacheKey()) == working {
		env.Cache.Delete(w.cacheKey())
	}
}

func markDone(w *worker) outcome {
	env, call := w.consumer.env, w.call()
	if call.Executes {
		env.Cache.Set(env.now(), w.cacheKey(), done, w.consumer.config.DedupTTL)
	}
	return w.heard(call)
}

func deleteClaim(w *worker) outcome {
	call := w.call()
	if call.Executes {
		w.consumer.env.Cache.Delete(w.cacheKey())
	}
	return w.heard(call)
}
