package store

import "github.com/warren/warren/sim"

// Cache is a Redis-like server of keys that can expire, and can all be lost.
type Cache struct {
	Server
	entries map[Key]cached
}

// Key is a number in a namespace.
type Key struct{ Space, ID uint32 }

// Value is what a key holds. Zero means that it is not there.
type Value uint32

type cached struct {
	value   Value
	expires sim.Time // zero for never
}

// Get returns a key's value.
func (c *Cache) Get(now sim.Time, key Key) Value {
	if entry := c.entries[key]; entry.expires == 0 || entry.expires > now {
		return entry.value
	}
	return 0
}

// Set stores a value, for ever if ttl is zero.
func (c *Cache) Set(now sim.Time, key Key, value Value, ttl sim.Time) {
	if c.entries == nil {
		c.entries = map[Key]cached{}
	}
	entry := cached{value: value}
	if ttl > 0 {
		entry.expires = now + ttl
	}
	c.entries[key] = entry
}

// SetNX stores a value only if the key is not there, and returns what was there.
func (c *Cache) SetNX(now sim.Time, key Key, value Value, ttl sim.Time) Value {
	old := c.Get(now, key)
	if old == 0 {
		c.Set(now, key, value, ttl)
	}
	return old
}

// Delete removes a key.
func (c *Cache) Delete(key Key) { delete(c.entries, key) }

// Wipe removes every key.
func (c *Cache) Wipe() { c.entries = nil }
