package queue

import (
	"slices"

	"github.com/warren/warren/sim/deque"
)

// backlog is entries, first in and first out. Those far from the front are packed.
type backlog struct {
	front deque.Deque[Entry] // empty only if the whole is
	rest  *overspill         // nil unless some entry is there
}

type overspill struct {
	packed deque.Deque[Packed]
	newest []Entry // too few to pack
}

const mostInFront = 1024

func (b *backlog) isEmpty() bool { return b.front.Len() == 0 }

func (b *backlog) oldest() *Entry { return b.front.Front() }

func (b *backlog) push(entry *Entry) {
	if b.rest == nil {
		if b.front.Len() < mostInFront {
			*b.front.Grow() = *entry
			return
		}
		b.rest = &overspill{}
	}
	rest := b.rest
	if rest.newest = append(rest.newest, *entry); len(rest.newest) == packSize {
		rest.packed.Push(Pack(rest.newest))
		rest.newest = rest.newest[:0]
	}
}

func (b *backlog) dropOldest() {
	if b.front.DropFront(); b.front.Len() == 0 && b.rest != nil {
		b.refill()
	}
}

func (b *backlog) refill() {
	rest := b.rest
	if rest.packed.Len() == 0 {
		for i := range rest.newest {
			b.front.Push(rest.newest[i])
		}
		b.rest = nil
		return
	}
	for entry := range rest.packed.Front().All() {
		*b.front.Grow() = *entry
	}
	*rest.packed.Front() = nil // for the collector
	rest.packed.DropFront()
}

// each visits the entries from the oldest. It must not change them.
func (b *backlog) each(visit func(*Entry)) {
	for entry := range b.front.All() {
		visit(entry)
	}
	if b.rest == nil {
		return
	}
	for packed := range b.rest.packed.All() {
		for entry := range packed.All() {
			visit(entry)
		}
	}
	for i := range b.rest.newest {
		visit(&b.rest.newest[i])
	}
}

func (b *backlog) clone() backlog {
	clone := backlog{front: b.front.Clone()}
	if b.rest != nil {
		clone.rest = &overspill{b.rest.packed.Clone(), slices.Clone(b.rest.newest)}
	}
	return clone
}
