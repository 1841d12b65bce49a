package checkers

import (
	"sort"
	"time"

	"github.com/warren/warren/sim/history"
)

// Gauge follows one queue's backlog: whatever has reached it and is not yet handled, in client buffers too.
type Gauge struct {
	master    history.NodeID
	held      int64 // by the newest master; while there is none, what the last one had
	detached  int64 // auto-ack deliveries, which only their consumers hold
	changedAt time.Duration
	peak      int64

	cast    *history.Cast
	readers []streamReader // in order of group
	least   int64          // of their counts
	slowest int            // how many have that
}

// streamReader is a group, and what it has handled that its stream still holds.
type streamReader struct {
	group   int
	handled history.MessageSet
	count   int64
}

// NewGauges returns a gauge for each queue, by QueueID.
func NewGauges(cast *history.Cast) []Gauge {
	gauges := make([]Gauge, len(cast.Queues))
	for i, g := range cast.Groups {
		if gauge := &gauges[g.Queue]; g.Stream {
			gauge.cast, gauge.readers = cast, append(gauge.readers, streamReader{group: i})
			gauge.slowest++
		}
	}
	return gauges
}

// Level returns the backlog. A stream's is that of its slowest group.
func (g *Gauge) Level() int64 {
	if g.readers == nil {
		return max(0, g.held+g.detached)
	}
	return max(0, g.held-g.least)
}

// Peak returns the greatest level that has lasted.
func (g *Gauge) Peak() int64 { return max(g.peak, g.Level()) }

// Follow takes an event of the gauge's queue, and reports whether it bears on the backlog.
func (g *Gauge) Follow(e *history.Event) bool {
	before := g.Level()
	switch {
	case (e.Kind == history.Enqueued || e.Kind == history.Restored) && e.Node == g.master:
		g.held++
	case e.Kind == history.Removed && e.Node == g.master && e.Flags&history.Outage == 0:
		g.held--
		for i := range g.readers {
			if r := &g.readers[i]; r.handled.Has(e.Message) {
				r.count--
			}
		}
		g.findSlowest()
	case e.Kind == history.Delivered && e.Flags&history.AutoAck != 0:
		g.detached++
	case e.Kind == history.Released && e.Flags&history.AutoAck != 0:
		g.detached--
	case e.Kind == history.Applied && g.readers != nil:
		g.countHandled(g.cast.Clients[e.Client].Group, e.Message)
	case e.Kind == history.QueueUp:
		g.master, g.held = e.Node, 0
	default:
		return false
	}
	if e.At != g.changedAt { // a level that lasted no time, as when a full queue drops its head, is no peak
		g.peak, g.changedAt = max(g.peak, before), e.At
	}
	return true
}

func (g *Gauge) countHandled(group int, id history.MessageID) {
	i := sort.Search(len(g.readers), func(i int) bool { return g.readers[i].group >= group })
	if i == len(g.readers) || g.readers[i].group != group || !g.readers[i].handled.Add(id) {
		return
	}
	if g.readers[i].count++; g.readers[i].count-1 == g.least {
		if g.slowest--; g.slowest == 0 {
			g.findSlowest()
		}
	}
}

func (g *Gauge) findSlowest() {
	for i := range g.readers {
		switch count := g.readers[i].count; {
		case i == 0 || count < g.least:
			g.least, g.slowest = count, 1
		case count == g.least:
			g.slowest++
		}
	}
}
