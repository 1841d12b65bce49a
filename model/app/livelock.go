package app

import (
	"fmt"
	"slices"
	"time"

	"github.com/warren/warren/model/amqp"
	"github.com/warren/warren/sim"
	"github.com/warren/warren/sim/history"
)

const (
	// livelockAttempts is how often a message must fail after healing, with nothing applied meanwhile, to be a livelock.
	livelockAttempts = 1000
	// briefLoop is the longest TTL that ends a requeue loop soon enough for it to be none, however quick the handler.
	briefLoop = time.Minute
)

// Limits on one group in one run. Each grows by mostLaps for every message of the scenario.
const (
	mostRelayed    = 100_000    // copies published onward
	mostThrownBack = 10_000_000 // deliveries returned by crashing on an error
	mostLaps       = 20
)

// failureRun is one message's failures in one era.
type failureRun struct {
	era        uint64
	count      int
	began      sim.Time
	outlived   bool // it has failed after any TTL of its own must have run out
	livelocked bool
}

// stopsRepeating counts a failure, and reports whether the message has had too many to go on with.
// It is then held, which blocks the queue just as going round would: until its TTL is over, or for good.
func (c *consumer) stopsRepeating(w *worker, policy ErrorPolicy) bool {
	if policy == Crash {
		c.countThrownBack()
	}
	if !c.env.calm {
		return false
	}
	d := &w.item().Message
	if c.failures == nil {
		c.failures = map[history.MessageID]failureRun{}
	}
	run := c.failures[d.Business]
	if run.era != c.env.era && !run.livelocked {
		run = failureRun{era: c.env.era, began: c.env.now()}
	}
	run.count++
	if run.count >= livelockAttempts {
		ttl := c.ttlOf(d, policy)
		if !run.livelocked && (ttl > briefLoop || run.outlived) {
			run.livelocked = true
			c.noteLivelock(d, history.NoCause)
		}
		c.jammed = c.jammed || policy == Crash && ttl == amqp.Forever
		if ttl != amqp.Forever && !run.outlived {
			run.outlived = run.began+ttl <= c.env.now()
			held := slices.Clone(w.deliveries) // the worker moves on to others
			c.process.NewTimer(func() {
				for i := range held {
					c.settle(&held[i], amqp.BasicNack, amqp.Requeue)
				}
			}).Set(run.began + ttl)
		}
	}
	c.failures[d.Business] = run
	return run.count >= livelockAttempts
}

// countThrownBack ends a run of crash after crash with a deep buffer. Each redelivers it all in a few events, so
// that their budget would last for hours.
func (c *consumer) countThrownBack() {
	if c.thrownBack += uint64(c.inHand + c.unsettled); c.thrownBack > mostThrownBack+mostLaps*uint64(c.env.messages) {
		c.env.Network.Kernel().Abandon(fmt.Sprintf("had consumer %s crash until over %d million deliveries had gone back (a prefetch makes that fewer)", c.config.Name, mostThrownBack/1_000_000))
	}
}

// countRelayed ends a run in which messages go round through a relay. As nothing fails, no livelock is found,
// and through a fanout they double on each lap, which would use up memory long before the events.
func (w *worker) countRelayed() {
	c := w.consumer
	if c.config.Publish == nil || c.config.Publish.Reply || w.program == &c.handler.park || w.program == &c.handler.route {
		return
	}
	for _, it := range w.unit() {
		if !w.deliveries[it.delivery].redelivered {
			c.relayed++
		}
	}
	if c.relayed > mostRelayed+mostLaps*uint64(c.env.messages) {
		c.env.Network.Kernel().Abandon(fmt.Sprintf("had consumer %s publish its messages onward over %d times each, as in an endless loop", c.config.Name, mostLaps))
	}
}

// holds counts how often the broker has taken a consumer's deliveries back, with no message getting any further.
type holds struct {
	latest   amqp.Message // since the last time; zero if none
	lost     int
	progress uint64
}

// lostHold finds the livelock of a handler that always outlasts consumer_timeout, or its heartbeats.
func (c *consumer) lostHold() {
	if !c.env.calm || c.progress != c.env.progress {
		c.lost, c.progress = 0, c.env.progress
	}
	if c.latest.Business != 0 {
		c.stuckSince = c.env.now() // its last retry did get it a message
		if c.lost++; c.lost == livelockAttempts {
			c.noteLivelock(&c.latest, history.ConsumerLost)
		}
	}
	c.latest = amqp.Message{}
}

func (c *consumer) noteLivelock(message *amqp.Message, cause history.Cause) {
	c.noteDelivery(history.Livelocked, message, cause)
	c.env.Livelocked()
}

// ttlOf returns how long a delivery can keep coming back by being requeued. A rejection starts its TTL afresh.
func (c *consumer) ttlOf(d *amqp.Message, policy ErrorPolicy) sim.Time {
	if policy == Reject || policy == Republish {
		return amqp.Forever
	}
	own, _ := c.env.Contents.Get(d.Content).TTL() // the broker has accepted it
	return min(own, c.env.QueueTTL(c.config.QueueID))
}
