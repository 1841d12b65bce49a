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
	head, count int
	size        int // of the ring, in slots
	first       []T
	rest        []*[blockSize]T // the ring goes on through these
}

// A ring doubles until it has this many slots. Then it grows by blocks, which leaves no copy for the collector.
const blockSize = 1024

// Len returns the number of items.
func (d *Deque[T]) Len() int { return d.count }

// At returns the item i places from the front.
func (d *Deque[T]) At(i int) *T {
	if i += d.head; i >= d.size {
		i -= d.size
	}
	return d.slot(i)
}

func (d *Deque[T]) slot(place int) *T {
	if uint(place) < uint(len(d.first)) {
		return &d.first[place]
	}
	return &d.rest[uint(place)/blockSize-1][uint(place)%blockSize]
}

// Front returns the oldest item.
func (d *Deque[T]) Front() *T { return d.slot(d.head) }

// Grow adds a slot at the back, which may hold a stale value that the caller must overwrite.
func (d *Deque[T]) Grow() *T {
	if d.count == d.size {
		d.enlarge()
	}
	d.count++
	return d.At(d.count - 1)
}

// Push adds an item at the back.
func (d *Deque[T]) Push(item T) { *d.Grow() = item }

// DropFront removes the oldest item.
func (d *Deque[T]) DropFront() {
	d.head, d.count = d.head+1, d.count-1
	if d.head == d.size || d.count == 0 { // one that often empties then keeps to the few slots that are in the CPU's cache
		d.head = 0
	}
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
func (d *Deque[T]) Clone() (clone Deque[T]) {
	for item := range d.All() {
		*clone.Grow() = *item
	}
	return clone
}

// enlarge makes room in a ring that is full.
func (d *Deque[T]) enlarge() {
	if d.size < blockSize {
		slots := make([]T, max(2, 2*d.size))
		moved := copy(slots, d.first[d.head:])
		copy(slots[moved:], d.first[:d.head])
		d.first, d.head, d.size = slots, 0, len(slots)
		return
	}
	if d.head >= blockSize {
		blocks, turn := slices.Insert(d.rest, 0, (*[blockSize]T)(d.first)), d.head/blockSize
		d.first, d.rest, d.head = blocks[turn][:], slices.Concat(blocks[turn+1:], blocks[:turn]), d.head%blockSize
	}
	end := len(d.rest)
	for range 1 + end/16 {
		d.rest, d.size = append(d.rest, new([blockSize]T)), d.size+blockSize
	}
	copy(d.rest[end][:], d.first[:d.head]) // the newest items, which had wrapped round
}
