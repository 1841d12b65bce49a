package broker

import (
	"iter"
	"sort"

	"github.com/warren/warren/sim/deque"
)

// numbered is a map for keys that are added in ascending order and mostly removed that way too,
// such as delivery tags. Its memory follows what it holds, whatever stays behind at the front.
type numbered[T any] struct {
	items   deque.Deque[numberedItem[T]]
	removed int // items still in the deque; the front one never is
}

type numberedItem[T any] struct {
	key   uint64
	value T
}

const removedBit = 1 << 63

func (m *numbered[T]) len() int { return m.items.Len() - m.removed }

// add returns the slot for a key, which the caller must overwrite.
func (m *numbered[T]) add(key uint64) *T {
	item := m.items.Grow()
	item.key = key
	return &item.value
}

// oldest returns the smallest key of a map that is not empty.
func (m *numbered[T]) oldest() uint64 { return m.items.Front().key }

// find returns a key's slot, good until the next add or remove, or nil.
func (m *numbered[T]) find(key uint64) *T {
	if item := m.item(key); item != nil {
		return &item.value
	}
	return nil
}

func (m *numbered[T]) item(key uint64) *numberedItem[T] {
	count := m.items.Len()
	if count == 0 {
		return nil
	}
	front := m.items.Front()
	if front.key == key {
		return front
	}
	if guess := key - front.key; guess < uint64(count) {
		if item := m.items.At(int(guess)); item.key == key {
			return item
		}
	}
	return m.search(key)
}

func (m *numbered[T]) search(key uint64) *numberedItem[T] {
	count := m.items.Len()
	i := sort.Search(count, func(i int) bool { return m.items.At(i).key&^removedBit >= key })
	if i == count || m.items.At(i).key != key {
		return nil
	}
	return m.items.At(i)
}

func (m *numbered[T]) remove(key uint64) {
	if m.removed == 0 && m.items.Len() > 0 && m.oldest() == key {
		m.items.DropFront()
		return
	}
	item := m.item(key)
	if item == nil {
		return
	}
	item.key |= removedBit
	m.removed++
	for m.items.Len() > 0 && m.oldest()&removedBit != 0 {
		m.items.DropFront()
		m.removed--
	}
	if m.removed > 64 && m.removed > m.len() {
		m.items.DeleteFunc(func(item *numberedItem[T]) bool { return item.key&removedBit != 0 })
		m.removed = 0
	}
}

// all yields the keys and slots in order. The map must not change meanwhile.
func (m *numbered[T]) all() iter.Seq2[uint64, *T] {
	return func(yield func(uint64, *T) bool) {
		for item := range m.items.All() {
			if item.key&removedBit == 0 && !yield(item.key, &item.value) {
				return
			}
		}
	}
}

func (m *numbered[T]) values() []T {
	values := make([]T, 0, m.len())
	for _, value := range m.all() {
		values = append(values, *value)
	}
	return values
}
