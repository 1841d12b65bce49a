package broker

import (
	"cmp"
	"container/heap"
	"maps"
	"slices"
	"time"

	"github.com/warren/warren/model/amqp"
	"github.com/warren/warren/model/topology"
	"github.com/warren/warren/model/trap"
	"github.com/warren/warren/sim"
	"github.com/warren/warren/sim/history"
)

// Mnesia's log is written, and never synced, when it is this old or holds about this many messages.
const (
	delayedFlushAge   = 2 * time.Second
	delayedFlushCount = 128
)

// delayedRoute is a wait in an x-delayed-message exchange, and the content that comes out of it.
type delayedRoute struct {
	exchange topology.Name
	wait     sim.Time
	content  amqp.ContentID
}

type delayedMessage struct {
	amqp.Message
	exchange topology.Name
	due      sim.Time
	serial   uint64
	forks    bool
	again    bool // it was released in an earlier life, which the disk did not hear of
	released bool // in the journal, undoes the record of that serial
}

// delayHeap implements heap.Interface, soonest first.
type delayHeap []delayedMessage

func (h delayHeap) Len() int           { return len(h) }
func (h delayHeap) Less(i, j int) bool { return compareDelayed(h[i], h[j]) < 0 }
func (h delayHeap) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h *delayHeap) Push(item any)     { *h = append(*h, item.(delayedMessage)) }

func (h *delayHeap) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}

func compareDelayed(a, b delayedMessage) int {
	return cmp.Or(cmp.Compare(a.due, b.due), cmp.Compare(a.serial, b.serial))
}

// delayer keeps a node's delayed messages. No other node has a copy, and a confirm does not wait for the disk.
type delayer struct {
	node    *Node
	waiting delayHeap // while the node is down, only to explain a loss
	journal *sim.Journal[delayedMessage]
	saved   map[uint64]delayedMessage
	release *sim.Timer
	flush   *sim.Timer
}

func (n *Node) delay(message amqp.Message, r *route, forks bool) {
	for _, delay := range r.delays {
		if n.delayer == nil {
			n.delayer = newDelayer(n)
		}
		n.cluster.lastSerial++
		message.Content = delay.content
		n.noteMessage(history.Delayed, message, history.NoCause).Value = uint32(delay.wait / time.Millisecond)
		n.delayer.add(delayedMessage{Message: message, exchange: delay.exchange, due: n.now() + delay.wait, serial: n.cluster.lastSerial, forks: forks})
		n.pass(trap.Delayed, 0, message.Business)
	}
}

func newDelayer(n *Node) *delayer {
	d := &delayer{node: n, saved: map[uint64]delayedMessage{}}
	d.journal = sim.NewJournal(n.disk, d.save, d.watchJournal)
	d.release, d.flush = n.newTimer(d.releaseDue), n.newTimer(d.startFlush).InBackground()
	return d
}

func (d *delayer) add(message delayedMessage) {
	heap.Push(&d.waiting, message)
	d.log(message)
	d.release.Set(d.waiting[0].due)
}

func (d *delayer) releaseDue() {
	n := d.node
	for len(d.waiting) > 0 && d.waiting[0].due <= n.now() {
		message := heap.Pop(&d.waiting).(delayedMessage)
		cause := history.NoCause
		if message.again {
			cause = history.NodeRestarted
		}
		n.noteMessage(history.Delayed, message.Message, cause)
		r := route{id: message.Content, content: n.cluster.contents.Get(message.Content)}
		r.ttl, _ = r.content.TTL() // the broker has accepted it
		if r.queues = n.topology.RouteFrom(message.exchange, r.content).Queues; len(r.queues) == 0 {
			n.noteMessage(history.Refused, message.Message, history.Unroutable)
		}
		n.scatter(message.Message, &r, message.forks)
		message.released = true
		d.log(message)
	}
	if len(d.waiting) > 0 {
		d.release.Set(d.waiting[0].due)
	}
}

func (d *delayer) log(message delayedMessage) {
	*d.journal.Append() = message
	d.watchJournal()
}

func (d *delayer) watchJournal() {
	switch buffered := d.journal.Buffered(); {
	case buffered >= delayedFlushCount:
		d.startFlush()
	case buffered > 0 && !d.flush.IsSet():
		d.flush.SetAfter(delayedFlushAge)
	}
}

func (d *delayer) startFlush() {
	if !d.journal.Flushing() {
		d.flush.Stop()
		d.journal.Flush(false)
	}
}

func (d *delayer) save(message *delayedMessage) {
	if message.released {
		delete(d.saved, message.serial)
	} else {
		d.saved[message.serial] = *message
	}
}

// end leaves the disk as the node's end does, whether or not it was running.
func (d *delayer) end(how ending) {
	d.release.Stop()
	d.flush.Stop()
	switch {
	case how.clean() && d.node.running:
		d.journal.SyncNow()
	case how == poweredOff:
		d.journal.LosePower()
	case how == wiped:
		d.journal.LosePower()
		clear(d.saved)
	default:
		d.journal.Crash()
	}
}

func (d *delayer) recover() {
	d.journal.SyncNow()
	unreleased := map[uint64]bool{}
	for _, message := range d.waiting {
		unreleased[message.serial] = !message.again
		if _, kept := d.saved[message.serial]; !kept {
			d.node.noteMessage(history.Refused, message.Message, history.DelayedLost)
		}
	}
	d.waiting = slices.SortedFunc(maps.Values(d.saved), compareDelayed)
	for i := range d.waiting {
		d.waiting[i].again = !unreleased[d.waiting[i].serial]
	}
	d.release.SetAfter(0)
}
