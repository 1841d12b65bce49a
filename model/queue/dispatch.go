package queue

import (
	"cmp"
	"slices"
	"time"

	"github.com/warren/warren/sim/deque"
)

// Limiter is what a channel allows all its classic queues together. As in RabbitMQ, a queue asks it
// before each delivery, wherever it is.
type Limiter struct {
	Prefetch, Unacked int // zero Prefetch for no limit
	Window, Unsent    int // likewise
	// Refused is set when a queue is refused. The channel must then call Resume once there is room.
	Refused bool
}

// HasRoom reports whether another delivery would be allowed.
func (l *Limiter) HasRoom() bool {
	return (l.Prefetch == 0 || l.Unacked < l.Prefetch) && (l.Window == 0 || l.Unsent < l.Window)
}

func (c *consumer) isAllowed() bool {
	l := c.Limiter
	if l == nil || l.Prefetch|l.Window == 0 {
		return true
	}
	if !l.HasRoom() {
		l.Refused = true
		return false
	}
	if l.Prefetch != 0 && !c.NoAck {
		l.Unacked++
	}
	l.Unsent++
	return true
}

// rotation is the consumers whose turn will come: by priority, then round robin.
type rotation struct {
	lines     []line      // highest priority first
	limited   []*consumer // refused by their Limiter, in the order that they left their line
	exits     uint64
	suspended []Channel // have been refused a delivery, and have not said since that they have room
}

type line struct {
	priority int64
	deque.Deque[*consumer]
}

func (r *rotation) lineOf(priority int64) *line {
	i := 0
	for i < len(r.lines) && r.lines[i].priority > priority {
		i++
	}
	if i == len(r.lines) || r.lines[i].priority != priority {
		r.lines = slices.Insert(r.lines, i, line{priority: priority})
	}
	return &r.lines[i]
}

func (r *rotation) refuses(c *consumer) bool {
	if slices.Contains(r.suspended, c.Channel) {
		return true
	}
	if c.isAllowed() {
		return false
	}
	r.suspended = append(r.suspended, c.Channel)
	return true
}

func (r *rotation) remove(matches func(*consumer) bool) {
	for i := range r.lines {
		r.lines[i].DeleteFunc(func(c **consumer) bool { return matches(*c) })
	}
	r.lines = slices.DeleteFunc(r.lines, func(l line) bool { return l.Len() == 0 })
	r.limited = slices.DeleteFunc(r.limited, matches)
	r.suspended = slices.DeleteFunc(r.suspended, func(channel Channel) bool {
		return !slices.ContainsFunc(r.limited, func(c *consumer) bool { return c.Channel == channel })
	})
}

// enlist puts a consumer at the back of the rotation, if it can take a delivery.
func (q *Queue) enlist(c *consumer) {
	if c.inLine = c.credit > 0 && !c.suspected && !q.rules.SingleActive; c.inLine {
		q.rotation.lineOf(c.Priority).Push(c)
	}
}

// reinstate is for a consumer that has credit again. The others of its channel come back with it, in the order they left.
func (q *Queue) reinstate(c *consumer) {
	r := &q.rotation
	if len(r.limited) == 0 {
		q.enlist(c)
		return
	}
	place, _ := slices.BinarySearchFunc(r.limited, c, func(a, b *consumer) int { return cmp.Compare(a.exit, b.exit) })
	r.limited = slices.Insert(r.limited, place, c)
	q.enlistLimited(c.Channel)
}

func (q *Queue) enlistLimited(channel Channel) {
	q.rotation.limited = slices.DeleteFunc(q.rotation.limited, func(c *consumer) bool {
		if c.Channel == channel {
			q.enlist(c)
		}
		return c.Channel == channel
	})
}

// Resume offers deliveries again to the consumers of a channel whose Limiter has room.
func (q *Queue) Resume(now time.Duration, channel Channel) {
	q.rotation.suspended = slices.DeleteFunc(q.rotation.suspended, func(each Channel) bool { return each == channel })
	q.enlistLimited(channel)
	q.stalled = false
	q.Advance(now)
}

// nextConsumer spends the credit of the consumer whose turn it is, or returns nil if none has any.
// A quorum queue takes a full consumer out of the rotation at once, and a classic one only when its turn comes.
func (q *Queue) nextConsumer() *consumer {
	if c := q.active; c != nil && c.credit > 0 && !c.yielding && !q.rotation.refuses(c) {
		c.credit--
		return c
	}
	for i := range q.rotation.lines {
		for l := &q.rotation.lines[i]; l.Len() > 0; {
			switch c := l.Pop(); {
			case c.credit == 0:
				q.rotation.exits++
				c.inLine, c.exit = false, q.rotation.exits
			case q.rotation.refuses(c):
				q.rotation.exits++
				q.rotation.limited, c.exit = append(q.rotation.limited, c), q.rotation.exits
			default:
				c.credit--
				if c.inLine = c.credit > 0 || q.rules.Quorum == nil; c.inLine {
					l.Push(c)
				}
				return c
			}
		}
	}
	return nil
}

// elect settles which consumer is the single active one.
func (q *Queue) elect() {
	if !q.rules.SingleActive {
		return
	}
	if c := q.active; c != nil && (c.cancelled || c.suspected) {
		q.subscribed++
		c.order, c.yielding, q.active = q.subscribed, false, nil
	}
	var best *consumer
	for _, c := range q.consumers {
		if c != q.active && !c.suspected && (best == nil || q.compareWaiting(c, best) < 0) {
			best = c
		}
	}
	switch quorum := q.rules.Quorum; {
	case q.active == nil:
		q.active = best
	case best == nil || quorum == nil || !quorum.RanksConsumers || best.Priority <= q.active.Priority:
	case q.active.held == 0:
		q.active = best
	default:
		q.active.yielding = true
	}
}

func (q *Queue) compareWaiting(a, b *consumer) int {
	byPriority, byAge := cmp.Compare(b.Priority, a.Priority), cmp.Compare(a.order, b.order)
	switch {
	case q.rules.Quorum == nil:
		return cmp.Or(byPriority, byAge)
	case q.rules.Quorum.RanksConsumers:
		return cmp.Or(byPriority, cmp.Compare(b.credit, a.credit), byAge)
	}
	return byAge
}

// handout is an entry that a quorum queue has picked a consumer for.
type handout struct {
	entry Entry
	to    *consumer
}

// deliverHandouts sends each consumer its share of a command in one go, which shows in a channel's delivery tags.
func (q *Queue) deliverHandouts() {
	if len(q.handouts) > 1 {
		slices.SortStableFunc(q.handouts, func(a, b handout) int {
			if q.rules.Quorum.RanksConsumers {
				return cmp.Compare(a.to.order, b.to.order)
			}
			return cmp.Compare(a.to.Name, b.to.Name)
		})
	}
	for i := range q.handouts {
		q.deliver(&q.handouts[i].entry, q.handouts[i].to)
	}
	q.handouts = q.handouts[:0]
}
