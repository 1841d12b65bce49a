package queue

import (
	"maps"
	"slices"
)

// Clone returns a copy that can be commanded on its own, and tells another observer.
func (q *Queue) Clone(observer Observer) *Queue {
	twins := map[*consumer]*consumer{}
	for _, c := range slices.Concat(q.consumers, q.cancelled) {
		twins[c] = new(*c)
	}
	twinsOf := func(consumers []*consumer) []*consumer {
		copied := make([]*consumer, len(consumers))
		for i, c := range consumers {
			copied[i] = twins[c]
		}
		return copied
	}
	clone := *q
	clone.observer, clone.active, clone.handouts = observer, twins[q.active], nil
	clone.consumers, clone.cancelled = twinsOf(q.consumers), twinsOf(q.cancelled)
	clone.rotation = rotation{limited: twinsOf(q.rotation.limited), exits: q.rotation.exits, suspended: slices.Clone(q.rotation.suspended)}
	for _, l := range q.rotation.lines {
		for c := range l.All() {
			clone.rotation.lineOf(l.priority).Push(twins[*c])
		}
	}

	clone.ready.returned, clone.ready.levels = q.ready.returned.Clone(), nil
	for _, l := range q.ready.levels {
		clone.ready.levels = append(clone.ready.levels, level{l.requeued.Clone(), l.fresh.clone()})
	}
	u := &clone.unacked
	u.slots, u.free, u.inherited = u.slots.Clone(), slices.Clone(u.free), maps.Clone(u.inherited)
	for s := range u.slots.All() {
		s.by = twins[s.by]
	}
	return &clone
}
