package warrentest

import (
	"time"

	"github.com/warren/warren/model/app"
)

// DB is the database that all handlers share. It outlives every fault. Each method is one call, and one transaction.
type DB struct{ delivery *Delivery }

// Tx is a transaction. It is serializable: all of it happens at one moment.
type Tx struct{ tx *app.Transaction }

// Get reads a row.
func (tx *Tx) Get(key string) (value string, found bool) { return tx.tx.Get(key) }

// Put writes a row.
func (tx *Tx) Put(key, value string) { tx.tx.Write(key, &value) }

// Insert writes a row unless it is there, as a unique index would have it, and reports whether it did.
func (tx *Tx) Insert(key, value string) bool {
	_, found := tx.Get(key)
	if !found {
		tx.Put(key, value)
	}
	return !found
}

// Delete removes a row.
func (tx *Tx) Delete(key string) { tx.tx.Write(key, nil) }

// Apply makes the message's business effect part of the transaction. An external one cannot be.
func (tx *Tx) Apply() { tx.tx.Apply() }

// Transact commits what body does, or rolls it back if that returns an error. The consumer's work comes before it.
// Body may use only the Tx.
func (db DB) Transact(body func(*Tx) error) error { return db.transact(true, body) }

func (db DB) transact(works bool, body func(*Tx) error) (err error) {
	failure := db.delivery.job.Transact(works, func(tx *app.Transaction) (commit bool) {
		db.delivery.guard(func() {
			err = body(&Tx{tx})
			commit = err == nil
		})
		return commit
	})
	if unheard := errorOf(failure); unheard != nil {
		return unheard
	}
	return err
}

func (db DB) do(body func(*Tx)) error {
	return db.transact(false, func(tx *Tx) error {
		body(tx)
		return nil
	})
}

// Get reads a row.
func (db DB) Get(key string) (value string, found bool, err error) {
	if err := db.do(func(tx *Tx) { value, found = tx.Get(key) }); err != nil {
		return "", false, err
	}
	return value, found, nil
}

// Put writes a row.
func (db DB) Put(key, value string) error { return db.do(func(tx *Tx) { tx.Put(key, value) }) }

// Insert writes a row unless it is there, and reports whether it did.
func (db DB) Insert(key, value string) (inserted bool, err error) {
	err = db.do(func(tx *Tx) { inserted = tx.Insert(key, value) })
	return inserted && err == nil, err
}

// Delete removes a row.
func (db DB) Delete(key string) error { return db.do(func(tx *Tx) { tx.Delete(key) }) }

// Cache is the Redis-like server that all handlers share. The fault cache-wipe empties it. A ttl of zero is for ever.
type Cache struct{ job *app.Job }

// Get reads a key.
func (c Cache) Get(key string) (value string, found bool, err error) {
	if err := errorOf(c.job.UseCache(key, func(entry *app.CacheEntry) { value, found = entry.Get() })); err != nil {
		return "", false, err
	}
	return value, found, nil
}

// Set gives a key a value.
func (c Cache) Set(key, value string, ttl time.Duration) error {
	return errorOf(c.job.UseCache(key, func(entry *app.CacheEntry) { entry.Set(value, ttl) }))
}

// SetNX gives a key a value unless it has one, and reports whether it did.
func (c Cache) SetNX(key, value string, ttl time.Duration) (set bool, err error) {
	err = errorOf(c.job.UseCache(key, func(entry *app.CacheEntry) {
		if _, found := entry.Get(); !found {
			entry.Set(value, ttl)
			set = true
		}
	}))
	return set && err == nil, err
}

// Delete removes a key.
func (c Cache) Delete(key string) error {
	return errorOf(c.job.UseCache(key, (*app.CacheEntry).Delete))
}
