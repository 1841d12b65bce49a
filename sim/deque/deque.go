// Package deque is a growable ring buffer that hands out pointers to its
// slots, so that large values are written in place. It knows nothing else.
package deque

import (
	"iter"
	"slices"
)

// Deque is a first-in, first-out sequence with indexed access. The zero value is empty.
// A pointer to a slot is good until the next Grow or Push.
type Deque[T any] struct {
	slots []T // the length is zero or a power of two
	head  int
	count int
}

// Len returns the number of items.
func (d *Deque[T]) Len() int { return d.count }

// At returns the item i places from the front.
func (d *Deque[T]) At(i int) *T { return &d.slots[(d.head+i)&(len(d.slots)-1)] }

// Front returns the oldest item.
func (d *Deque[T]) Front() *T { return &d.slots[d.head] }

// Grow adds a slot at the back, which may hold a stale value that the caller must overwrite.
func (d *Deque[T]) Grow() *T {
	if d.count == len(d.slots) {
		d.double()
	}
	d.count++
	return d.At(d.count - 1)
}

// Push adds an item at the back.
func (d *Deque[T]) Push(item T) { *d.Grow() = item }

// DropFront removes the oldest item.
func (d *Deque[T]) DropFront() {
	d.head = (d.head + 1) & (len(d.slots) - 1)
	d.count--
}

// Pop removes and returns the oldest item.
func (d *Deque[T]) Pop() T {
	item := *d.Front()
	d.DropFront()
	return item
}

// Truncate keeps the oldest n items.
func (d *Deque[T]) Truncate(n int) { d.count = n }

// DeleteFunc removes the items that match, and keeps the order of the rest.
func (d *Deque[T]) DeleteFunc(matches func(*T) bool) {
	kept := 0
	for i := range d.count {
		if item := d.At(i); !matches(item) {
			*d.At(kept) = *item
			kept++
		}
	}
	d.count = kept
}

// All yields the items from oldest to newest.
func (d *Deque[T]) All() iter.Seq[*T] {
	return func(yield func(*T) bool) {
		for i := 0; i < d.count && yield(d.At(i)); i++ {
		}
	}
}

// Clone returns a copy that can be changed on its own.
func (d *Deque[T]) Clone() Deque[T] { return Deque[T]{slices.Clone(d.slots), d.head, d.count} }

func (d *Deque[T]) double() {
	slots := make([]T, max(4, 2*len(d.slots)))
	moved := copy(slots, d.slots[d.head:])
	copy(slots[moved:], d.slots[:d.head])
	d.slots, d.head = slots, 0
}
