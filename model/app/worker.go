package app

import (
	"time"

	"github.com/warren/warren/model/amqp"
	"github.com/warren/warren/model/store"
	"github.com/warren/warren/model/trap"
	"github.com/warren/warren/sim"
	"github.com/warren/warren/sim/deque"
	"github.com/warren/warren/sim/history"
)

// storePatience is how long a worker takes to give up on a store call, or to look again at a taken lock.
const storePatience = 100 * time.Millisecond

// worker takes a job, which is one delivery or a batch of them, and runs a program on each message in it.
type worker struct {
	consumer *consumer
	lane     *lane
	index    uint32
	session  store.Session
	timer    *sim.Timer

	busy       bool
	deliveries []delivery
	items      []item
	done       int // of the items

	program  *program
	next     int  // the step under way; past the last, only the answer to it is left to wait for
	inLine   bool // it has yet to ask for a connection to the step's store
	served   bool
	since    sim.Time
	work     sim.Time
	attempts int
	failure  history.Cause
	culprit  int           // the item of the unit that failed
	heldIO   sim.Time      // since the connection last had its thread
	undo     func(*worker) // gives back a claim if the handler fails
	lock     *store.Table  // where its open transaction holds a row
	lockedAt uint32
	forwarding
	job *Job // of a user's handler, whose calls are then the program
}

// item is one business message of a job.
type item struct {
	amqp.Message
	delivery int32 // its index in the job
	last     bool  // of that delivery
}

func (w *worker) start(from *deque.Deque[delivery], count int) {
	c := w.consumer
	w.busy, w.deliveries, w.items, w.done = true, w.deliveries[:0], w.items[:0], 0
	c.running++
	for i := range int32(count) {
		w.deliveries = append(w.deliveries, from.Pop())
		d := &w.deliveries[i]
		if uint32(d.Business) <= c.env.messages {
			w.items = append(w.items, item{d.Message, i, true})
			continue
		}
		for j, id := range c.env.batches[d.Business] {
			message := amqp.Message{Business: id, ID: c.env.idInBatch(&d.Message, j), Branch: d.Branch, Content: d.Content}
			w.items = append(w.items, item{message, i, j == len(c.env.batches[d.Business])-1})
		}
	}
	if c.config.Ack == AckBefore {
		w.settleAll(amqp.BasicAck, 0)
	}
	if c.pass(trap.AfterDelivery, w.item().Business) {
		w.takeUp()
	}
}

func (w *worker) item() *item { return &w.items[w.done] }

// unit returns what the running program works on: one item, or under batch all that are left.
func (w *worker) unit() []item {
	if h := &w.consumer.handler; w.consumer.config.Batch != nil && w.program != &h.park && w.program != &h.route {
		return w.items[w.done:]
	}
	return w.items[w.done : w.done+1]
}

func (w *worker) takeUp() {
	c, config := w.consumer, w.consumer.config
	w.attempts, w.work = 0, config.Work.Low
	if config.Work.Low != config.Work.High || config.Work.Mean > 0 {
		if traits := c.traitsOf(w.item().Business); config.Work.Mean > 0 {
			w.work = traits.Exponential(config.Work.Mean)
		} else {
			w.work = traits.Between(config.Work.Low, config.Work.High)
		}
	}
	if config.Batch != nil {
		w.work += sim.Time(len(w.items)-w.done) * config.Batch.Each
	}
	if w.deliveries[w.item().delivery].shelf == notShelved {
		w.run(&c.handler.intake, 0)
	} else {
		w.run(&c.handler.usual, 0)
	}
}

func (c *consumer) traitsOf(id history.MessageID) sim.Rand {
	return c.env.sourceOf(id).trait(id, c.trait)
}

func (w *worker) run(p *program, after sim.Time) {
	w.program, w.next, w.failure, w.culprit, w.undo = p, 0, history.NoCause, 0, nil
	w.schedule(after)
}

// schedule waits for a time, then for the handler's own work if that is next, and for the next call to arrive.
func (w *worker) schedule(wait sim.Time) {
	wait, w.consumer.stall = wait+w.consumer.stall, 0
	if w.next < len(w.program.steps) {
		s := &w.program.steps[w.next]
		if s.works {
			wait += w.work
		}
		w.since, w.served = w.consumer.env.now()+wait, true
		if server := w.consumer.env.Server(s.store); server != nil {
			if w.inLine = server.Connections > 0; !w.inLine {
				wait += server.Latency / 2
			}
		}
	}
	w.sleep(wait)
}

func (w *worker) sleep(span sim.Time) {
	if c := w.consumer; c.config.BlocksIO && c.lost < livelockAttempts && !c.link.asleep {
		if w.heldIO += span; w.heldIO > c.config.Heartbeat/2 {
			c.link.setAsleep(true)
		}
	}
	w.timer.SetAfter(span)
}

// yieldIO gives the connection its thread back, as a handler does when it returns, settles or publishes.
func (w *worker) yieldIO() {
	if w.heldIO = 0; w.consumer.link.asleep {
		w.consumer.link.setAsleep(false)
	}
}

func (w *worker) advance() {
	c := w.consumer
	if w.failure != history.NoCause || w.next == len(w.program.steps) {
		w.conclude()
		return
	}
	s := &w.program.steps[w.next]
	server := c.env.Server(s.store)
	if w.inLine {
		var wait sim.Time
		wait, w.served = server.Book(c.env.now(), w.shard(server))
		w.inLine = false
		w.sleep(wait + server.Latency/2)
		return
	}
	w.follow(s.do(w), s, server)
}

func (w *worker) follow(result outcome, s *step, server *store.Server) {
	c := w.consumer
	w.timer.SetBackground(result == stalled)
	var answer sim.Time
	if server != nil {
		answer = server.Latency / 2
	}
	switch result {
	case proceed:
		if w.next++; c.pass(s.site, w.item().Business) {
			w.schedule(answer)
		}
	case duplicate:
		w.next = w.program.rejoin
		w.schedule(answer)
	case blocked:
		w.schedule(storePatience)
	case stalled:
		w.schedule(c.env.pollDelay(c.config.WaitForPredecessor))
	case failed:
		if w.failure == history.StoreFailed || w.failure == history.PublishFailed {
			w.sleep(storePatience)
		} else {
			w.conclude()
		}
	}
}

// conclude goes on from a program that has ended.
func (w *worker) conclude() {
	switch w.unlock(); {
	case w.job != nil:
		w.job.carryOn()
	case w.failure != history.NoCause:
		w.handleFailure()
	default:
		w.countRelayed()
		w.moveOn(len(w.unit()))
	}
}

// moveOn takes up the next item, or acknowledges the job.
func (w *worker) moveOn(finished int) {
	if w.done += finished; w.done < len(w.items) {
		w.takeUp()
		return
	}
	if w.consumer.config.Ack == AckAfter {
		w.settleAll(amqp.BasicAck, 0)
	}
	w.finish(w.failure)
}

func (w *worker) settleAll(method amqp.Method, flags amqp.Flags) {
	w.yieldIO()
	for i := range w.deliveries {
		w.consumer.settle(&w.deliveries[i], method, flags)
	}
}

func (w *worker) finish(cause history.Cause) {
	w.yieldIO()
	w.end(cause)
	w.consumer.watchShelves()
	w.consumer.dispatch(w.lane)
}

func (w *worker) end(cause history.Cause) {
	c := w.consumer
	w.unlock()
	w.kill()
	for i := range w.deliveries {
		if d := &w.deliveries[i]; d.shelf == notShelved {
			c.release(&d.Message, cause)
		}
	}
	for _, left := range w.items[w.done:] {
		if d := &w.deliveries[left.delivery]; d.shelf != notShelved && cause == history.ClientCrashed {
			c.shelves[d.shelf].abandon(d)
		} else if d.shelf != notShelved {
			c.shelves[d.shelf].put(d)
		}
	}
	w.busy, w.inLine, w.heldIO, w.forwarding = false, false, 0, forwarding{round: w.round + 1}
	w.timer.SetBackground(false)
	c.running, c.inHand = c.running-1, c.inHand-len(w.deliveries)
	w.lane.idle = append(w.lane.idle, w)
}

func (w *worker) unlock() {
	if w.lock != nil {
		w.lock.Unlock(w.lockedAt, w.session)
		w.lock = nil
	}
}

func (w *worker) fail(cause history.Cause) outcome {
	w.failure = cause
	return failed
}

// attempt draws whether the handler's own work fails on its unit.
func (w *worker) attempt() outcome {
	c, fail := w.consumer, &w.consumer.config.Fail
	if *fail == (Failures{}) {
		return proceed
	}
	for i, each := range w.unit() {
		traits := c.traitsOf(each.Business)
		if poison := traits.Fork(0); poison.Hits(fail.Poison) {
			w.failure = history.Poison
		} else if fail.Transient > 0 && c.nextAttempt(each.Business, &traits).Hits(fail.Transient) {
			w.failure = history.TransientError
		} else {
			continue
		}
		w.culprit = i
		return failed
	}
	return proceed
}

// nextAttempt gives each of a message's attempts a stream of its own, so that no other message decides its luck.
func (g *group) nextAttempt(id history.MessageID, traits *sim.Rand) *sim.Rand {
	attempt := g.attempts.Version(uint32(id)) + 1
	g.attempts.Write(uint32(id), attempt)
	*traits = traits.Fork(uint64(attempt))
	return traits
}

// call draws the fate of the step's call to its store.
func (w *worker) call() store.Call {
	if !w.served {
		return store.Call{}
	}
	return w.consumer.env.Server(w.program.steps[w.next].store).Call()
}

// heard is where a handler goes from a store call that it has no other reason to stop at.
func (w *worker) heard(call store.Call) outcome {
	if !call.Answered {
		return w.fail(history.StoreFailed)
	}
	return proceed
}

func (w *worker) apply(it *item) {
	c := w.consumer
	c.noteDelivery(history.Applied, &it.Message, history.NoCause).Since = w.since
	if c.applied.Add(it.Business) {
		c.env.era++
		c.env.advance()
	}
}

func (w *worker) skip(it *item, why history.Cause) outcome {
	w.consumer.noteDelivery(history.Skipped, &it.Message, why)
	return duplicate
}
