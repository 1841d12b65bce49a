package app

import (
	"time"

	"github.com/warren/warren/model/amqp"
	"github.com/warren/warren/model/store"
	"github.com/warren/warren/sim"
	"github.com/warren/warren/sim/history"
)

// storePatience is how long a worker takes to give up on a store call, or to look again at a taken lock.
const storePatience = 100 * time.Millisecond

// step is one call that a handler makes. It happens all at once, at the end of the time that it takes.
type step struct {
	site    Site // where the handler is once it is done
	inCache bool
	works   bool // the handler's own work comes before it
	do      func(*worker) outcome
}

// outcome is where a handler goes from a step.
type outcome uint8

const (
	proceed   outcome = iota
	duplicate         // skip the rest, and acknowledge
	blocked           // try this step again
	failed
)

// worker runs one handler at a time.
type worker struct {
	consumer *consumer
	session  store.Session
	timer    *sim.Timer

	busy     bool
	delivery delivery
	next     int // the step under way; past the last, only the answer to it is left to wait for
	since    sim.Time
	work     sim.Time
	poison   bool
	failure  history.Cause
	undo     func(*worker) // gives back a claim if the handler fails
	lockedAt uint32        // the row that its open transaction holds, plus one
}

func (w *worker) start(d delivery) {
	c, config := w.consumer, w.consumer.group.config
	w.busy, w.delivery, w.next, w.failure, w.undo = true, d, 0, history.NoCause, nil
	w.work, w.poison = config.Work.Low, false
	if config.Work.Low != config.Work.High || config.Work.Mean > 0 || config.Fail.Poison > 0 {
		w.drawTraits()
	}
	if config.Ack == AckBefore {
		c.settle(&w.delivery, amqp.BasicAck, 0)
	}
	if c.pass(AfterDelivery, d.Business) {
		w.schedule()
	}
}

func (w *worker) drawTraits() {
	c, config := w.consumer, w.consumer.group.config
	traits := c.env.sourceOf(w.delivery.Business).trait(w.delivery.Business, c.trait)
	poison := traits.Fork(0)
	w.poison = poison.Hits(config.Fail.Poison)
	if config.Work.Mean > 0 {
		w.work = traits.Exponential(config.Work.Mean)
	} else {
		w.work = traits.Between(config.Work.Low, config.Work.High)
	}
}

// schedule waits for the answer to the last call to come back, and for the next to arrive.
func (w *worker) schedule() {
	c := w.consumer
	var wait sim.Time
	if w.next > 0 {
		wait = w.latency(&c.steps[w.next-1]) / 2
	}
	w.since = c.env.now() + wait
	if w.next < len(c.steps) {
		s := &c.steps[w.next]
		if s.works {
			w.since += w.work
			wait += w.work
		}
		wait += w.latency(s) / 2
	}
	w.timer.SetAfter(wait)
}

func (w *worker) latency(s *step) sim.Time {
	if s.inCache {
		return w.consumer.env.Cache.Latency
	}
	return w.consumer.env.Database.Latency
}

func (w *worker) advance() {
	c := w.consumer
	if w.failure != history.NoCause || w.next == len(c.steps) {
		w.finish()
		return
	}
	s := &c.steps[w.next]
	switch s.do(w) {
	case proceed:
		if w.next++; c.pass(s.site, w.delivery.Business) {
			w.schedule()
		}
	case duplicate:
		w.next = len(c.steps)
		w.schedule()
	case blocked:
		w.timer.SetAfter(storePatience)
	case failed:
		if w.failure == history.StoreFailed {
			w.timer.SetAfter(storePatience)
		} else {
			w.finish()
		}
	}
}

func (w *worker) finish() {
	c := w.consumer
	crashes := false
	switch {
	case w.failure != history.NoCause:
		crashes = w.handleError()
	case c.group.config.Ack == AckAfter:
		c.settle(&w.delivery, amqp.BasicAck, 0)
	}
	w.end(w.failure)
	if crashes {
		c.Crash()
		c.restart.SetAfter(c.group.config.RestartDelay)
		return
	}
	c.assign()
}

// handleError follows on_error, and reports whether the process must crash.
func (w *worker) handleError() bool {
	c, d, config := w.consumer, &w.delivery, w.consumer.group.config
	c.noteDelivery(history.Errored, &d.Message, w.failure)
	switch {
	case config.Ack == AckAfter && c.stopsRepeating(d):
		return false
	case config.OnError == Crash:
		return true
	case w.undo != nil:
		w.undo(w)
	}
	if config.Ack != AckAfter {
		return false
	}
	switch config.OnError {
	case Requeue:
		c.settle(d, amqp.BasicNack, amqp.Requeue)
	case Reject:
		c.settle(d, amqp.BasicReject, 0)
	case Swallow:
		c.noteDelivery(history.Released, &d.Message, history.ErrorSwallowed)
		c.settle(d, amqp.BasicAck, 0)
	}
	return false
}

func (w *worker) end(cause history.Cause) {
	c := w.consumer
	if w.lockedAt != 0 {
		c.table.Unlock(w.lockedAt-1, w.session)
		w.lockedAt = 0
	}
	c.release(&w.delivery.Message, cause)
	w.busy = false
	c.idle = append(c.idle, w)
}

func (w *worker) fail(cause history.Cause) outcome {
	w.failure = cause
	return failed
}

// attempt draws whether the handler's own work fails.
func (w *worker) attempt() outcome {
	switch c := w.consumer; {
	case w.poison:
		return w.fail(history.Poison)
	case c.random.Hits(c.group.config.Fail.Transient):
		return w.fail(history.TransientError)
	}
	return proceed
}

// heard is where a handler goes from a store call that it has no other reason to stop at.
func (w *worker) heard(call store.Call) outcome {
	if !call.Answered {
		return w.fail(history.StoreFailed)
	}
	return proceed
}

func (w *worker) apply() {
	c := w.consumer
	c.noteDelivery(history.Applied, &w.delivery.Message, history.NoCause).Since = w.since
	c.env.era++
	if c.applied.Add(w.delivery.Business) {
		c.env.progress++
	}
}

func (w *worker) skip(why history.Cause) outcome {
	w.consumer.noteDelivery(history.Skipped, &w.delivery.Message, why)
	return duplicate
}
