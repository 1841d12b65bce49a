package app

import (
	"math"

	"github.com/warren/warren/model/store"
	"github.com/warren/warren/model/trap"
	"github.com/warren/warren/sim"
	"github.com/warren/warren/sim/history"
)

// texts is what users' handlers keep in the stores. The cache knows their keys and values by number.
type texts struct {
	rows    map[string]string
	numbers map[string]uint32
	cached  []string
}

// Rows returns what users' handlers have committed to the database.
func (e *Env) Rows() map[string]string { return e.texts.rows }

func (t *texts) number(text string) uint32 {
	if t.numbers == nil {
		t.numbers = map[string]uint32{}
	}
	if t.numbers[text] == 0 {
		t.cached = append(t.cached, text)
		t.numbers[text] = uint32(len(t.cached))
	}
	return t.numbers[text]
}

// touches counts what one call to a store did with its keys.
type touches struct{ found, missed, written uint32 }

func (t *touches) look(found bool) {
	if found {
		t.found++
	} else {
		t.missed++
	}
}

func (j *Job) noteCall(call store.Call, t touches) *history.Event {
	event := j.worker.consumer.noteDelivery(history.Called, &j.Message, history.NoCause)
	if event.Found, event.Key, event.Value = t.found, t.missed, t.written; !call.Answered {
		event.Cause = history.StoreFailed
	}
	return event
}

// Transaction is one call to the database. All of it happens at one moment, or none of it does.
type Transaction struct {
	touches
	job     *Job
	writes  map[string]*string // nil for a row that is deleted
	effects int
}

// Get reads a row.
func (tx *Transaction) Get(key string) (value string, found bool) {
	value, found = tx.job.worker.consumer.env.texts.rows[key]
	if written, touched := tx.writes[key]; touched {
		if value, found = "", written != nil; found {
			value = *written
		}
	}
	tx.look(found)
	return value, found
}

// Write sets a row or, with nil, deletes it.
func (tx *Transaction) Write(key string, value *string) {
	if tx.writes == nil {
		tx.writes = map[string]*string{}
	}
	tx.writes[key] = value
	tx.written++
}

// Apply makes the consumer's effect part of the transaction.
func (tx *Transaction) Apply() {
	if effect := tx.job.worker.consumer.config.Effect; !effect.InDatabase() {
		panic("no transaction can hold the effect `" + string(effect) + "`")
	}
	tx.effects++
}

// Transact commits what body does, if that reports true. With works, the consumer's work comes first.
func (j *Job) Transact(works bool, body func(*Transaction) (commit bool)) history.Cause {
	return j.take(0, step{store: Database, works: works, do: func(w *worker) outcome {
		call, tx := w.call(), &Transaction{job: j}
		if !call.Executes || !body(tx) {
			tx.writes, tx.written, tx.effects = nil, 0, 0
		}
		if tx.effects > 0 && w.attempt() == failed {
			return failed
		}
		if tx.effects == 0 || tx.touches != (touches{}) || !call.Answered {
			j.noteCall(call, tx.touches)
		}
		tx.commit()
		return w.heard(call)
	}})
}

func (tx *Transaction) commit() {
	j, texts := tx.job, &tx.job.worker.consumer.env.texts
	if texts.rows == nil {
		texts.rows = map[string]string{}
	}
	for key, value := range tx.writes {
		if delete(texts.rows, key); value != nil {
			texts.rows[key] = *value
		}
	}
	for range tx.effects {
		j.worker.applyAll()
		j.applied, j.call.steps[0].site = true, trap.AfterEffect
	}
}

// CacheEntry is one key of the cache, for the length of one call.
type CacheEntry struct {
	touches
	env *Env
	key store.Key
}

// Get reads the key.
func (c *CacheEntry) Get() (value string, found bool) {
	number := c.env.Cache.Get(c.env.now(), c.key)
	if c.look(number != 0); number == 0 {
		return "", false
	}
	return c.env.texts.cached[number-1], true
}

// Set gives the key a value, for ever if ttl is zero.
func (c *CacheEntry) Set(value string, ttl sim.Time) {
	c.env.Cache.Set(c.env.now(), c.key, store.Value(c.env.texts.number(value)), ttl)
	c.written++
}

// Delete removes the key.
func (c *CacheEntry) Delete() {
	c.env.Cache.Delete(c.key)
	c.written++
}

// UseCache makes one call to the cache, about one key.
func (j *Job) UseCache(key string, body func(*CacheEntry)) history.Cause {
	return j.take(0, step{store: Cache, do: func(w *worker) outcome {
		env, call := w.consumer.env, w.call()
		entry := &CacheEntry{env: env, key: store.Key{Space: math.MaxUint32, ID: env.texts.number(key)}}
		if call.Executes {
			body(entry)
		}
		j.noteCall(call, entry.touches).Flags = history.Cached
		return w.heard(call)
	}})
}
