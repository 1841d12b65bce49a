package app

import (
	"maps"
	"slices"

	"github.com/warren/warren/sim"
	"github.com/warren/warren/sim/deque"
	"github.com/warren/warren/sim/history"
)

// dispatcher is what a consumer has in hand, and who works on it.
type dispatcher struct {
	lanes   []*lane // each made when first needed
	workers []*worker
	inHand  int  // in lanes or with workers
	running int  // workers
	jammed  bool // by a message that would kill each new process, so that nothing behind it is handled

	early     map[uint64]delivery // held until they are due
	lastEarly uint64
	circling  []delivery // livelocked, and already acknowledged
}

// lane is deliveries in order, and the workers that take them.
type lane struct {
	buffer deque.Deque[delivery] // goes with its channel
	kept   deque.Deque[delivery] // does not, and comes first
	idle   []*worker
	hired  int
	gather *sim.Timer
}

func (c *consumer) batchSize() int {
	if c.config.Batch == nil {
		return 1
	}
	return c.config.Batch.Size
}

func (c *consumer) laneOf(d *delivery) *lane {
	index := 0
	if c.config.Lanes {
		id := c.env.itemsOf(d.Business, &[1]history.MessageID{})[0]
		row, _ := c.env.sourceOf(id).version(id)
		index = int(row) % c.config.Workers
	}
	for index >= len(c.lanes) {
		c.lanes = append(c.lanes, nil)
	}
	if c.lanes[index] == nil {
		l := &lane{}
		l.gather, c.lanes[index] = c.process.NewTimer(func() { c.dispatch(l) }), l
	}
	return c.lanes[index]
}

func (c *consumer) accept(d *delivery) {
	if c.config.HoldUntilDue {
		id := c.env.itemsOf(d.Business, &[1]history.MessageID{})[0]
		if due := c.env.sourceOf(id).stampOf(id).due; due > c.env.now() {
			c.holdUntil(due, d)
			return
		}
	}
	l := c.laneOf(d)
	*l.buffer.Grow() = *d
	c.inHand++
	c.dispatch(l)
}

func (c *consumer) holdUntil(due sim.Time, d *delivery) {
	if c.early == nil {
		c.early = map[uint64]delivery{}
	}
	c.lastEarly++
	number := c.lastEarly
	c.early[number] = *d
	c.process.NewTimer(func() {
		held := c.early[number]
		delete(c.early, number)
		c.dispatch(c.keep(&held))
	}).Set(due)
	c.fetch()
}

// keep takes on work that no lost channel takes away.
func (c *consumer) keep(d *delivery) *lane {
	l := c.laneOf(d)
	l.kept.Push(*d)
	c.inHand++
	return l
}

// dispatch starts a lane's workers on what is ready for them.
func (c *consumer) dispatch(l *lane) {
	capacity := c.config.Workers
	if c.config.Lanes {
		capacity = 1
	}
	for (len(l.idle) > 0 || l.hired < capacity) && (!c.stopping || c.drains()) && !c.jammed {
		from := &l.kept
		if from.Len() == 0 {
			from = &l.buffer
		}
		count := min(from.Len(), c.batchSize())
		if count == 0 {
			break
		}
		if count < c.batchSize() && !c.stopping && from.Front().at+c.config.Batch.Wait > c.env.now() {
			l.gather.Set(from.Front().at + c.config.Batch.Wait)
			break
		}
		c.freeWorker(l).start(from, count)
	}
	c.review()
}

func (c *consumer) dispatchAll() {
	for _, l := range c.lanes {
		if l != nil {
			c.dispatch(l)
		}
	}
	c.review()
}

func (c *consumer) freeWorker(l *lane) *worker {
	if last := len(l.idle) - 1; last >= 0 {
		w := l.idle[last]
		l.idle = l.idle[:last]
		return w
	}
	c.env.sessions++
	w := &worker{consumer: c, lane: l, index: uint32(len(c.workers)), session: c.env.sessions}
	w.timer = c.process.NewTimer(w.advance)
	c.workers, l.hired = append(c.workers, w), l.hired+1
	return w
}

func (c *consumer) dropBuffers(cause history.Cause) {
	for _, l := range c.lanes {
		if l != nil {
			c.drop(&l.buffer, cause)
		}
	}
}

func (c *consumer) drop(deliveries *deque.Deque[delivery], cause history.Cause) {
	for ; deliveries.Len() > 0; deliveries.DropFront() {
		if d := deliveries.Front(); d.shelf == notShelved {
			c.release(&d.Message, cause)
		} else {
			c.shelves[d.shelf].abandon(d)
		}
		c.inHand--
	}
}

// dropAll is what a crash does to the work that a lost channel would leave alone.
func (c *consumer) dropAll() {
	for _, w := range c.workers {
		if w.busy {
			w.end(history.ClientCrashed)
		}
	}
	for _, l := range c.lanes {
		if l != nil {
			c.drop(&l.kept, history.ClientCrashed)
		}
	}
	for _, number := range slices.Sorted(maps.Keys(c.early)) {
		c.release(new(c.early[number].Message), history.ClientCrashed)
	}
	c.early, c.jammed = nil, false
}

// recordInHand ends a history with what a stuck consumer has, unless the broker has it too.
func (c *consumer) recordInHand() {
	hold := func(d *delivery, started bool) {
		if ack := c.config.Ack; d.shelf != notShelved || ack == AckAuto || ack == AckBefore && started {
			event := c.note(history.Held, d.Business)
			if event.Branch, event.Flags = d.Branch, history.Unacked; d.shelf == notShelved && ack == AckAuto {
				event.Flags |= history.AutoAck
			}
		}
	}
	for i := range c.circling {
		hold(&c.circling[i], true)
	}
	for _, w := range c.workers {
		for i := range w.deliveries {
			if w.busy {
				hold(&w.deliveries[i], true)
			}
		}
	}
	for _, l := range c.lanes {
		if l != nil {
			for _, waiting := range []*deque.Deque[delivery]{&l.kept, &l.buffer} {
				for d := range waiting.All() {
					hold(d, false)
				}
			}
		}
	}
}
