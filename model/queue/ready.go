package queue

import "github.com/warren/warren/sim/deque"

// ready is the entries that wait for a consumer: by priority, then in order of arrival.
type ready struct {
	returned deque.Deque[Entry] // to a quorum queue; these go first, in the order that they came back
	twoToOne bool               // the lower of two levels gets every third turn
	turn     int

	levels []level // by priority
	top    int     // no level above this one has entries
	count  int64
	bytes  int64
}

// level is one priority. Whatever was requeued is older than all that has never left, so it goes first.
type level struct {
	requeued []Entry // a binary heap by Seq
	fresh    deque.Deque[Entry]
}

func (r *ready) push(entry *Entry) { *r.admit(entry).fresh.Grow() = *entry }

// restore puts a delivered entry back in its original position.
func (r *ready) restore(entry *Entry) {
	l := r.admit(entry)
	l.requeued = append(l.requeued, *entry)
	for i := len(l.requeued) - 1; i > 0 && l.requeued[i].Seq < l.requeued[(i-1)/2].Seq; i = (i - 1) / 2 {
		l.requeued[i], l.requeued[(i-1)/2] = l.requeued[(i-1)/2], l.requeued[i]
	}
}

func (r *ready) admit(entry *Entry) *level {
	r.count++
	r.bytes += int64(entry.Size)
	r.top = max(r.top, int(entry.Priority))
	return &r.levels[entry.Priority]
}

// giveBack puts a delivered entry behind the others that were, and ahead of the rest.
func (r *ready) giveBack(entry *Entry) {
	r.admit(entry)
	r.returned.Push(*entry)
}

// nextLevel returns the level whose turn it is. One must have entries.
func (r *ready) nextLevel() *level {
	l := &r.levels[r.top]
	for len(l.requeued)+l.fresh.Len() == 0 {
		r.top--
		l = &r.levels[r.top]
	}
	if low := &r.levels[0]; r.turn == 2 && low.fresh.Len() > 0 && low.fresh.Front().Seq < l.fresh.Front().Seq {
		return low
	}
	return l
}

func (r *ready) head() *Entry {
	if r.returned.Len() > 0 {
		return r.returned.Front()
	}
	l := r.nextLevel()
	if len(l.requeued) > 0 {
		return &l.requeued[0]
	}
	return l.fresh.Front()
}

func (r *ready) pop(into *Entry) {
	if r.returned.Len() > 0 {
		*into = r.returned.Pop()
	} else if l := r.nextLevel(); len(l.requeued) > 0 {
		*into = l.requeued[0]
		l.dropOldestRequeued()
	} else {
		*into = *l.fresh.Front()
		l.fresh.DropFront()
		if r.twoToOne {
			r.turn = (r.turn + 1) % 3
		}
	}
	r.count--
	r.bytes -= int64(into.Size)
}

func (l *level) dropOldestRequeued() {
	last := len(l.requeued) - 1
	l.requeued[0] = l.requeued[last]
	l.requeued = l.requeued[:last]
	heap := l.requeued
	for i, child := 0, 1; child < last; i, child = child, 2*child+1 {
		if child+1 < last && heap[child+1].Seq < heap[child].Seq {
			child++
		}
		if heap[i].Seq < heap[child].Seq {
			return
		}
		heap[i], heap[child] = heap[child], heap[i]
	}
}

func (r *ready) each(visit func(*Entry)) {
	for entry := range r.returned.All() {
		visit(entry)
	}
	for i := len(r.levels) - 1; i >= 0; i-- {
		l := &r.levels[i]
		for j := range l.requeued {
			visit(&l.requeued[j])
		}
		for entry := range l.fresh.All() {
			visit(entry)
		}
	}
}
