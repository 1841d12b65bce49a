package queue

import "github.com/warren/warren/sim/deque"

// ready is the entries that wait for a consumer: by priority, then in order of arrival.
type ready struct {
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

func (r *ready) head() *Entry {
	for {
		switch l := &r.levels[r.top]; {
		case len(l.requeued) > 0:
			return &l.requeued[0]
		case l.fresh.Len() > 0:
			return l.fresh.Front()
		}
		r.top--
	}
}

func (r *ready) pop(into *Entry) {
	*into = *r.head()
	r.count--
	r.bytes -= int64(into.Size)
	if l := &r.levels[r.top]; len(l.requeued) > 0 {
		l.dropOldestRequeued()
	} else {
		l.fresh.DropFront()
	}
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
