package checkers

import (
	"cmp"

	"github.com/warren/warren/sim/history"
)

var (
	drainsReads  = []history.Kind{history.Livelocked, history.Unfinished, history.Held}
	drainsCauses = []history.Cause{
		history.Livelock, history.NeverAcked, history.NotConsuming, history.DeadLetterStuck, history.BatchUnflushed,
		history.AwaitingConfirm, history.CannotConnect, history.AlwaysRefused, history.Blocked,
		history.ProgramFailed, history.NotFinished, history.NoCause,
	}
)

// drains holds when producers finish, and every client buffer and every queue that has a consumer empties.
type drains struct {
	*ledger
	queues    []leftover  // by QueueID, with what their consumers have buffered
	producers []Violation // by ClientID
}

// leftover is what one queue still holds. All of it is blamed on whatever blocks the rest.
type leftover struct {
	consumed   bool
	count      int64
	livelocked Violation
	unacked    history.MessageID
	ready      history.MessageID
	waitsFor   history.Cause // why the first that is ready stays
}

func newDrains(l *ledger) checker {
	c := &drains{ledger: l, queues: make([]leftover, len(l.cast.Queues)), producers: make([]Violation, len(l.cast.Clients))}
	for _, g := range l.cast.Groups {
		c.queues[g.Queue].consumed = true
	}
	return c
}

func (c *drains) observe(e *history.Event) {
	queue := e.Queue
	if queue == 0 && e.Client != 0 && c.cast.Clients[e.Client].Group != history.NoGroup {
		queue = c.cast.Groups[c.cast.Clients[e.Client].Group].Queue
	}
	switch q, producer := &c.queues[queue], &c.producers[e.Client]; {
	case e.Kind == history.Unfinished:
		*producer = Violation{Cause: e.Cause, Message: e.Message, Client: e.Client, Count: max(int64(e.Value), 1)}
	case e.Kind == history.Livelocked:
		if q.livelocked.Message == 0 {
			q.livelocked = Violation{Cause: history.Livelock, Message: e.Message, Client: e.Client}
		}
	case queue == 0:
		if producer.Cause == history.NoCause { // or else Unfinished has counted its buffer
			producer.Message, producer.Client = cmp.Or(producer.Message, e.Message), e.Client
			producer.Count++
		}
	case e.Flags&history.Parked != 0:
	case e.Flags&history.Retained != 0 && c.isReadByAll(e):
	default:
		q.count++
		if q.ready == 0 {
			q.waitsFor = whyReady(e.Flags)
		}
		first := &q.ready
		if e.Flags&history.Unacked != 0 {
			first = &q.unacked
		}
		if *first == 0 {
			*first = e.Message
		}
	}
}

// isReadByAll stands in for a stream's emptying.
func (c *drains) isReadByAll(held *history.Event) bool {
	read := true
	c.eachReader(held, func(group, _ int, applied bool) { read = read && (applied || c.groups[group].caughtUp) })
	return read
}

func whyReady(flags history.Flags) history.Cause {
	if flags&history.DeadLettered != 0 {
		return history.DeadLetterStuck
	}
	return history.NotConsuming
}

func (c *drains) conclude(found *findings) {
	for _, v := range c.producers {
		if v.Count > 0 {
			found.add(v)
		}
	}
	for id, q := range c.queues {
		if !q.consumed || q.count == 0 && q.livelocked.Message == 0 {
			continue
		}
		v := q.livelocked
		switch {
		case v.Message != 0:
		case q.unacked != 0:
			v = Violation{Cause: history.NeverAcked, Message: q.unacked}
		default:
			v = Violation{Cause: q.waitsFor, Message: q.ready}
		}
		v.Queue, v.Count = history.QueueID(id), q.count
		found.add(v)
	}
}
