package store

import (
	"github.com/warren/warren/sim"
	"github.com/warren/warren/sim/deque"
)

// Cache is a Redis-like server of keys that can expire, and can all be lost.
type Cache struct {
	Server
	entries map[Key]cached
	lists   []func() // each empties one
}

// Key is a number in a namespace, on one shard.
type Key struct{ Space, Shard, ID uint32 }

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

// NewList returns a list that is kept in a cache. A wipe passes each of its items to lost.
func NewList[T any](c *Cache, lost func(*T)) *deque.Deque[T] {
	list := &deque.Deque[T]{}
	c.lists = append(c.lists, func() {
		for ; list.Len() > 0; list.DropFront() {
			lost(list.Front())
		}
	})
	return list
}

// Wipe removes every key, and empties every list.
func (c *Cache) Wipe() {
	c.entries = nil
	for _, empty := range c.lists {
		empty()
	}
}
