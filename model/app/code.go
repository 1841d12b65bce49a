package app

import (
	"iter"

	"github.com/warren/warren/model/amqp"
	"github.com/warren/warren/model/trap"
	"github.com/warren/warren/sim"
	"github.com/warren/warren/sim/history"
)

// Code is a user's own handler, which takes the place of a consumer's effect, idempotency and onward publish.
// It returns why it failed, or NoCause.
type Code func(*Job) history.Cause

const mostCalls = 1_000_000

// codeSites are those that a user's handler can pass.
var codeSites = []trap.Site{trap.AfterClaim, trap.AfterEffect, trap.AfterMark}

// Job is one attempt of a user's handler at one message. It is a coroutine: each of its calls is a step, between any
// two of which its process can die.
type Job struct {
	amqp.Message
	Queue       string
	Instance    string
	Body        *amqp.Content
	Key         uint32
	Version     uint32 // grows with each message of a key
	Redelivered bool

	worker             *worker
	yield              func(struct{}) bool
	resume             func() (struct{}, bool)
	stop               func()
	call               program // of the one step under way
	calling            bool
	wait               sim.Time
	calls              int
	applied, published bool
	result             history.Cause

	outer     *program
	outerStep int
}

// Killed is what a call panics with once its process has died, so that no more of the handler runs.
type Killed struct{}

func runCode(w *worker) outcome {
	c, it := w.consumer, w.item()
	if c.code == nil {
		c.code = c.config.Code()
	}
	source := c.env.sourceOf(it.Business)
	j := &Job{
		Message: it.Message, Queue: c.config.Queue, Instance: c.config.InstanceNames()[c.index], Body: c.env.Contents.Get(it.Content),
		Key: source.key(it.Business), Redelivered: w.deliveries[it.delivery].redelivered, worker: w, outer: w.program, outerStep: w.next,
	}
	_, j.Version = source.version(it.Business)
	code := c.code
	j.resume, j.stop = iter.Pull(func(yield func(struct{}) bool) {
		defer func() {
			if problem := recover(); problem != nil && problem != (Killed{}) {
				panic(problem)
			}
		}()
		j.yield = yield
		j.result = code(j)
	})
	w.job = j
	j.carryOn()
	return waiting
}

// carryOn runs the handler up to its next call, or to its end.
func (j *Job) carryOn() {
	w := j.worker
	if _, calls := j.resume(); calls {
		w.run(&j.call, j.wait)
		return
	}
	w.job, w.program, w.next, w.failure = nil, j.outer, j.outerStep, j.result
	switch {
	case j.result != history.NoCause:
		w.conclude()
		return
	case j.applied:
	case w.consumer.config.Effect == NoEffect:
		w.applyAll()
	default:
		w.skip(w.item(), history.NotApplied)
	}
	if c := w.consumer; c.config.Publish != nil && !j.published && c.applied.Has(j.Business) {
		c.noteDelivery(history.Released, &j.Message, history.NotForwarded)
	}
	w.next++
	w.schedule(0)
}

// kill unwinds a handler whose process has died, or whose run is over.
func (w *worker) kill() {
	if j := w.job; j != nil {
		w.job = nil
		j.stop()
	}
}

// Close lets go of the handlers that a run has left waiting.
func (e *Env) Close() {
	for _, g := range e.groups {
		for _, c := range g.instances {
			for _, w := range c.workers {
				w.kill()
			}
		}
	}
}

// take waits for a time and then takes a step, and returns why that failed.
func (j *Job) take(wait sim.Time, s step) history.Cause {
	switch {
	case j.worker.job != j:
		panic(Killed{})
	case j.calling:
		panic("a handler makes one call at a time, and inside a transaction only the transaction's own")
	case j.calls == mostCalls:
		panic("it has made a million calls for this one delivery, as in an endless loop")
	}
	j.calls++
	if s.site == "" {
		s.site = j.betweenCalls()
	}
	j.call.steps, j.wait, j.calling = append(j.call.steps[:0], s), wait, true
	if !j.yield(struct{}{}) {
		panic(Killed{})
	}
	j.calling = false
	return j.worker.failure
}

func (j *Job) betweenCalls() trap.Site {
	if j.applied {
		return trap.AfterMark
	}
	return trap.AfterClaim
}

// Seed returns the run's.
func (j *Job) Seed() uint64 { return j.worker.consumer.env.Seed }

// Now returns the virtual time.
func (j *Job) Now() sim.Time { return j.worker.consumer.env.now() }

// Abandon ends the run with no verdict. The reason follows the words "the run".
func (j *Job) Abandon(reason string) { j.worker.consumer.env.Network.Kernel().Abandon(reason) }

// Sleep lets virtual time pass.
func (j *Job) Sleep(span sim.Time) {
	j.take(min(max(0, span), amqp.Forever/4), step{do: func(*worker) outcome { return proceed }})
}

// Apply has the consumer's effect, as a call of its own.
func (j *Job) Apply() history.Cause {
	if !j.worker.consumer.config.Effect.InDatabase() {
		return j.take(0, step{site: trap.AfterEffect, works: true, do: func(w *worker) outcome {
			result := callOut(w)
			j.applied = j.applied || result == proceed
			return result
		}})
	}
	return j.Transact(true, func(tx *Transaction) bool {
		tx.Apply()
		return true
	})
}

// Publish sends the message on by the consumer's route.
func (j *Job) Publish() history.Cause {
	route := j.worker.consumer.config.Publish
	if route == nil {
		panic("Publish needs the consumer to have `publish` in its scenario, which says where the message goes")
	}
	j.published = true
	return j.take(0, step{site: trap.AfterForward, do: func(w *worker) outcome { return w.forward(route) }})
}
