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
	requeued deque.Deque[Entry] // a binary heap by Seq
	fresh    backlog
}

func (r *ready) push(entry *Entry) { r.admit(entry).fresh.push(entry) }

// restore puts a delivered entry back in its original position.
func (r *ready) restore(entry *Entry) {
	heap := &r.admit(entry).requeued
	i := heap.Len()
	for heap.Grow(); i > 0 && entry.Seq < heap.At((i-1)/2).Seq; i = (i - 1) / 2 {
		*heap.At(i) = *heap.At((i - 1) / 2)
	}
	*heap.At(i) = *entry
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
	for l.requeued.Len() == 0 && l.fresh.isEmpty() {
		r.top--
		l = &r.levels[r.top]
	}
	if low := &r.levels[0]; r.turn == 2 && !low.fresh.isEmpty() && low.fresh.oldest().Seq < l.fresh.oldest().Seq {
		return low
	}
	return l
}

func (r *ready) head() *Entry {
	if r.returned.Len() > 0 {
		return r.returned.Front()
	}
	l := r.nextLevel()
	if l.requeued.Len() > 0 {
		return l.requeued.Front()
	}
	return l.fresh.oldest()
}

func (r *ready) pop(into *Entry) {
	if r.returned.Len() > 0 {
		*into = r.returned.Pop()
	} else if l := r.nextLevel(); l.requeued.Len() > 0 {
		*into = *l.requeued.Front()
		l.dropOldestRequeued()
	} else {
		*into = *l.fresh.oldest()
		l.fresh.dropOldest()
		if r.twoToOne {
			r.turn = (r.turn + 1) % 3
		}
	}
	r.count--
	r.bytes -= int64(into.Size)
}

func (l *level) dropOldestRequeued() {
	heap, i := &l.requeued, 0
	last := heap.Len() - 1
	for child := 1; child < last; i, child = child, 2*child+1 {
		if child+1 < last && heap.At(child+1).Seq < heap.At(child).Seq {
			child++
		}
		if heap.At(last).Seq < heap.At(child).Seq {
			break
		}
		*heap.At(i) = *heap.At(child)
	}
	*heap.At(i) = *heap.At(last)
	heap.Truncate(last)
}

func (r *ready) each(visit func(*Entry)) {
	for entry := range r.returned.All() {
		visit(entry)
	}
	for i := len(r.levels) - 1; i >= 0; i-- {
		l := &r.levels[i]
		for entry := range l.requeued.All() {
			visit(entry)
		}
		l.fresh.each(visit)
	}
}
