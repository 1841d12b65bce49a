package app

import (
	"github.com/warren/warren/model/amqp"
	"github.com/warren/warren/model/topology"
	"github.com/warren/warren/model/trap"
	"github.com/warren/warren/sim"
	"github.com/warren/warren/sim/history"
)

// ErrorPolicy is what a consumer does when its handler fails.
type ErrorPolicy string

// The policies. The last three deal with one message, and go on with the rest of its batch.
const (
	Requeue     ErrorPolicy = "requeue"
	RequeueOnce ErrorPolicy = "requeue-once"
	Reject      ErrorPolicy = "reject"
	Ignore      ErrorPolicy = "ignore"
	Crash       ErrorPolicy = "crash"
	Swallow     ErrorPolicy = "ack"
	Park        ErrorPolicy = "park"
	Republish   ErrorPolicy = "publish"
)

// Choices lists the values.
func (ErrorPolicy) Choices() []ErrorPolicy {
	return []ErrorPolicy{Requeue, RequeueOnce, Reject, Swallow, Ignore, Crash, Park, Republish}
}

// Uses reports whether any error can meet a policy.
func (c *ConsumerConfig) Uses(policy ErrorPolicy) bool {
	return c.OnError == policy || c.OnPermanentError == policy || c.MaxDeaths > 0 && c.OnMaxDeaths == policy
}

// RetryConfig says how a handler is tried again in place.
type RetryConfig struct {
	Attempts   int      `yaml:"attempts" default:"3" doc:"In all, the first included"`
	Delay      sim.Time `yaml:"delay" default:"1s" doc:"The wait after the first"`
	Multiplier int      `yaml:"multiplier" default:"1" doc:"Each wait is this many times the last"`
	MaxDelay   sim.Time `yaml:"max_delay" default:"1d" doc:"The longest wait"`
}

func (r *RetryConfig) waitAfter(attempts int) sim.Time {
	wait := r.Delay
	for i := 1; i < attempts && wait < r.MaxDelay && r.Multiplier > 1 && wait > 0; i++ {
		wait = sim.Time(scale(uint64(wait), uint64(r.Multiplier), 1))
	}
	return min(wait, r.MaxDelay)
}

func (w *worker) handleFailure() {
	c, it := w.consumer, w.unit()[w.culprit]
	d := &w.deliveries[it.delivery]
	c.noteDelivery(history.Errored, &it.Message, w.failure)
	if !c.pass(trap.AfterError, it.Business) {
		return
	}
	policy, permanent := w.policy(d)
	if w.undo != nil && policy != Crash {
		w.undo(w)
	}
	w.attempts++
	switch retry := c.config.Retry; {
	case w.program == &c.handler.park || w.program == &c.handler.route:
		w.giveUp(d, Requeue)
	case retry != nil && w.attempts < retry.Attempts && !permanent:
		w.run(w.program, retry.waitAfter(w.attempts))
	case d.shelf != notShelved:
		d.tries++
		w.finish(w.failure)
	default:
		unit := w.unit() // the culprit goes first, as some policies deal with it alone
		copy(unit[1:], unit[:w.culprit])
		unit[0] = it
		w.giveUp(d, policy)
	}
}

// policy also reports whether the consumer knows the error to be permanent.
func (w *worker) policy(d *delivery) (ErrorPolicy, bool) {
	c, config := w.consumer, w.consumer.config
	switch {
	case w.failure == history.Poison && config.OnPermanentError != "":
		return config.OnPermanentError, true
	case config.MaxDeaths > 0 && topology.Rejections(c.env.Contents.Get(d.Content), config.Queue) >= int64(config.MaxDeaths):
		return config.OnMaxDeaths, false
	}
	return config.OnError, false
}

func (w *worker) giveUp(d *delivery, policy ErrorPolicy) {
	c := w.consumer
	settles := c.config.Ack == AckAfter
	if policy == RequeueOnce {
		if policy = Requeue; d.redelivered {
			policy = Reject
		}
	}
	switch {
	case settles && c.stopsRepeating(w, policy), settles && policy == Ignore:
		c.unsettled += len(w.deliveries)
	case !settles && policy == Republish && c.stopsRepeating(w, policy):
		c.circling, c.inHand = append(c.circling, w.deliveries...), c.inHand-len(w.deliveries)
		w.deliveries, w.items, w.done = nil, nil, 0
	case policy == Swallow:
		c.noteDelivery(history.Released, &w.item().Message, history.ErrorSwallowed)
		w.moveOn(1)
		return
	case policy == Park:
		w.run(&c.handler.park, 0)
		return
	case policy == Republish:
		w.run(&c.handler.route, 0)
		return
	case policy == Crash:
		w.end(w.failure)
		c.Crash()
		c.restart.SetAfter(c.config.RestartDelay)
		return
	case settles && policy == Requeue:
		w.settleAll(amqp.BasicNack, amqp.Requeue)
	case settles:
		w.settleAll(amqp.BasicReject, 0)
	}
	w.finish(w.failure)
}
