package app

import (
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
func (c *consumer) stopsRepeating(d *delivery) bool {
	if !c.env.calm {
		return false
	}
	if c.failures == nil {
		c.failures = map[history.MessageID]failureRun{}
	}
	run := c.failures[d.Business]
	if run.era != c.env.era && !run.livelocked {
		run = failureRun{era: c.env.era, began: c.env.now()}
	}
	run.count++
	if run.count >= livelockAttempts {
		ttl := c.ttlOf(d)
		if !run.livelocked && (ttl > briefLoop || run.outlived) {
			run.livelocked = true
			c.noteLivelock(&d.Message)
		}
		if ttl != amqp.Forever && !run.outlived {
			run.outlived = run.began+ttl <= c.env.now()
			held := *d // the worker moves on to another
			c.process.NewTimer(func() { c.settle(&held, amqp.BasicNack, amqp.Requeue) }).Set(run.began + ttl)
		}
	}
	c.failures[d.Business] = run
	return run.count >= livelockAttempts
}

// holds counts how often the broker has taken a consumer's deliveries back, with no message getting any further.
type holds struct {
	latest   amqp.Message // since the last time; zero if none
	lost     int
	progress uint64
}

// lostHold finds the livelock of a handler that always outlasts consumer_timeout.
func (c *consumer) lostHold() {
	if !c.env.calm || c.progress != c.env.progress {
		c.lost, c.progress = 0, c.env.progress
	}
	if c.latest.Business != 0 {
		c.stuckSince = c.env.now() // its last retry did get it a message
		if c.lost++; c.lost == livelockAttempts {
			c.noteLivelock(&c.latest)
		}
	}
	c.latest = amqp.Message{}
}

func (c *consumer) noteLivelock(message *amqp.Message) {
	c.noteDelivery(history.Livelocked, message, history.NoCause)
	c.env.Livelocked()
}

// ttlOf returns how long a delivery can keep coming back by being requeued. A rejection starts its TTL afresh.
func (c *consumer) ttlOf(d *delivery) sim.Time {
	config := c.group.config
	if config.OnError == Reject {
		return amqp.Forever
	}
	own, _ := c.env.Contents.Get(d.Content).TTL() // the broker has accepted it
	return min(own, c.env.QueueTTL(config.QueueID))
}
