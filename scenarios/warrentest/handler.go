package warrentest

import (
	"errors"
	"fmt"
	"maps"
	"runtime/debug"
	"time"

	"github.com/warren/warren/model/app"
	"github.com/warren/warren/model/topology"
	"github.com/warren/warren/sim/history"
)

// Handler handles one delivery. If it returns an error, the consumer's retry and on_error apply.
//
// Its process can be crashed between any two of its calls. No more of it runs then, and a deferred function ends at its first
// call. It must start no goroutine that uses the Delivery.
type Handler func(d *Delivery) error

// The errors of a handler's calls. Return or wrap ErrPoison to have on_permanent_error apply.
var (
	ErrUnavailable  = errors.New("the store did not answer, and may or may not have acted")
	ErrNotConfirmed = errors.New("the publish was not confirmed, and may or may not have arrived")
	ErrTransient    = errors.New("the effect failed, and may work another time")
	ErrPoison       = errors.New("the effect can never work for this message")
)

var failures = []struct {
	cause history.Cause
	err   error
}{{history.Poison, ErrPoison}, {history.StoreFailed, ErrUnavailable}, {history.PublishFailed, ErrNotConfirmed}, {history.TransientError, ErrTransient}}

func errorOf(cause history.Cause) error {
	for _, each := range failures {
		if each.cause == cause {
			return each.err
		}
	}
	return nil
}

func causeOf(err error) history.Cause {
	if err == nil {
		return history.NoCause
	}
	for _, each := range failures {
		if errors.Is(err, each.err) {
			return each.cause
		}
	}
	return history.TransientError
}

// Delivery is a message in a handler's hands, with all that the handler can do.
type Delivery struct {
	ID          string // its message-id, which a resend changes under `ids: per-publish`
	Message     string // the id in its body, such as m17, which nothing changes. Stories use this
	Key         int    // its business key, from 1; zero if its producer has none
	Version     int    // grows with each message of a key
	Redelivered bool
	Rejections  int // how often x-death says that this queue has rejected it

	Queue, Exchange, RoutingKey string
	Headers                     map[string]any
	Instance                    string // of the consumer, such as billing/2

	DB    DB
	Cache Cache

	job   *app.Job
	watch *watch
}

func asCode(newHandler func() Handler, w *watch) app.Code {
	var handler Handler
	return func(job *app.Job) (failure history.Cause) {
		d := &Delivery{
			ID: history.MessageID(job.ID).String(), Message: job.Business.String(), Key: int(job.Key), Version: int(job.Version), Redelivered: job.Redelivered,
			Rejections: int(topology.Rejections(job.Body, job.Queue)), Queue: job.Queue, Exchange: job.Body.Exchange, RoutingKey: job.Body.RoutingKey,
			Headers: maps.Clone(job.Body.Headers), Instance: job.Instance, job: job, watch: w,
		}
		d.DB, d.Cache = DB{d}, Cache{job}
		if w.deliveries.Add(1); w.ctx.Err() != nil { // the test may be over
			job.Abandon("was stopped")
			return history.TransientError
		}
		d.guard(func() {
			if handler == nil {
				handler = newHandler()
			}
			failure = causeOf(handler(d))
		})
		return failure
	}
}

// guard keeps a panic of a user's code from being taken for one of Warren's.
func (d *Delivery) guard(code func()) {
	returned := false
	defer func() {
		problem := recover()
		if returned || problem == (app.Killed{}) {
			return
		}
		if problem == nil {
			problem = "it called t.Fatal, or the like"
		}
		d.job.Abandon("had a handler panic")
		d.watch.stop(fmt.Errorf("in seed %d, the handler of %s panicked on %s: %v\n%s", d.job.Seed(), d.Instance, d.Message, problem, debug.Stack()))
	}()
	code()
	returned = true
}

// Apply has the message's business effect: the debit, insert, set or external call that the scenario names, which is what
// the properties count. The consumer's work comes before it, and its `fail` can make it fail.
func (d *Delivery) Apply() error { return errorOf(d.job.Apply()) }

// Publish sends the message on, as the consumer's `publish` says. With `confirm`, it waits for that.
func (d *Delivery) Publish() error { return errorOf(d.job.Publish()) }

// Sleep lets virtual time pass.
func (d *Delivery) Sleep(span time.Duration) { d.job.Sleep(span) }

// Now returns the virtual time since the run began.
func (d *Delivery) Now() time.Duration { return d.job.Now() }
