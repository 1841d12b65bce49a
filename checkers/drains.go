package checkers

import "github.com/warren/warren/sim/history"

var (
	drainsReads  = []history.Kind{history.Livelocked, history.Unfinished, history.Held}
	drainsCauses = []history.Cause{
		history.Livelock, history.NeverAcked, history.NotConsuming,
		history.AwaitingConfirm, history.CannotConnect, history.AlwaysRefused,
	}
)

// drains holds when producers finish, and every queue that has a consumer empties.
type drains struct {
	queues    []leftover // by QueueID
	producers []Violation
}

// leftover is what one queue still holds. All of it is blamed on whatever blocks the rest.
type leftover struct {
	consumed   bool
	count      int64
	livelocked Violation
	unacked    history.MessageID
	ready      history.MessageID
}

func newDrains(l *ledger) checker {
	c := &drains{queues: make([]leftover, len(l.cast.Queues))}
	for _, g := range l.cast.Groups {
		c.queues[g.Queue].consumed = true
	}
	return c
}

func (c *drains) observe(e *history.Event) {
	switch q := &c.queues[e.Queue]; {
	case e.Kind == history.Unfinished:
		c.producers = append(c.producers, Violation{Cause: e.Cause, Message: e.Message, Client: e.Client, Count: int64(e.Value)})
	case e.Kind == history.Livelocked:
		if q.livelocked.Message == 0 {
			q.livelocked = Violation{Cause: history.Livelock, Message: e.Message, Client: e.Client}
		}
	default:
		q.count++
		first := &q.ready
		if e.Flags&history.Unacked != 0 {
			first = &q.unacked
		}
		if *first == 0 {
			*first = e.Message
		}
	}
}

func (c *drains) conclude(found *findings) {
	for _, v := range c.producers {
		found.add(v)
	}
	for id, q := range c.queues {
		if !q.consumed || q.count == 0 {
			continue
		}
		v := q.livelocked
		switch {
		case v.Message != 0:
		case q.unacked != 0:
			v = Violation{Cause: history.NeverAcked, Message: q.unacked}
		default:
			v = Violation{Cause: history.NotConsuming, Message: q.ready}
		}
		v.Queue, v.Count = history.QueueID(id), q.count
		found.add(v)
	}
}
