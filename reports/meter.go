package reports

import (
	"math/bits"
	"time"

	hdr "github.com/HdrHistogram/hdrhistogram-go"

	"github.com/warren/warren/sim/history"
)

// Meter measures the backlog and the latency of each queue in one run.
type Meter struct {
	cast     *history.Cast
	queues   []meteredQueue // by QueueID
	timeline *Timeline
	impacts  []Impact               // by fault
	changes  map[history.Cause]bool // what nodes have done
	awaiting []uint32               // faults since which no message has moved
}

// Impact is how much a fault can have mattered.
type Impact uint8

// The impacts, in rising order.
const (
	NeverStruck Impact = iota
	TooLate            // no message moved after it, or was left in a queue
	InTime
)

// queueMeasures are integers, so that those of many runs merge exactly.
type queueMeasures struct {
	peak    int64
	latency latencies
}

type meteredQueue struct {
	queueMeasures
	master    history.NodeID
	held      int64 // by the newest master; while there is none, what the last one had
	detached  int64 // auto-ack deliveries, which only their consumers hold
	changedAt time.Duration

	isStream     bool
	handled      history.MessageSet // of a stream, which still holds them
	handledCount int64
}

func (q *meteredQueue) backlog() int64 { return max(0, q.held+q.detached-q.handledCount) }

// NewMeter returns a meter for a history with that cast.
func NewMeter(cast *history.Cast) *Meter {
	return &Meter{
		cast: cast, queues: make([]meteredQueue, len(cast.Queues)), impacts: make([]Impact, len(cast.Faults)),
		changes: map[history.Cause]bool{},
	}
}

// Read implements history.Reader.
func (m *Meter) Read(events []history.Event) {
	for i := range events {
		e := &events[i]
		if e.Kind == history.FaultBegan || len(m.awaiting) > 0 {
			m.followFaults(e)
		}
		if e.Kind == history.NodeChanged {
			m.changes[e.Cause] = true
		}
		q := &m.queues[e.Queue]
		if before := q.backlog(); q.follow(e) {
			if e.At == q.changedAt {
				before = 0 // a level that lasts no time, as when a full queue drops its head, is none
			}
			q.peak, q.changedAt = max(q.peak, before), e.At
			if m.timeline != nil {
				m.timeline.setBacklog(e, before, q.backlog())
			}
		}
		if m.timeline != nil {
			m.timeline.observe(e)
		}
	}
}

func (m *Meter) followFaults(e *history.Event) {
	if e.Kind == history.FaultBegan {
		m.impacts[e.Value], m.awaiting = TooLate, append(m.awaiting, e.Value)
	}
	if e.Message != 0 {
		for _, fault := range m.awaiting {
			m.impacts[fault] = InTime
		}
		m.awaiting = nil
	}
}

// follow reports whether an event changes the backlog.
func (q *meteredQueue) follow(e *history.Event) bool {
	switch {
	case (e.Kind == history.Enqueued || e.Kind == history.Restored) && e.Node == q.master:
		q.held++
	case e.Kind == history.Removed && e.Node == q.master && e.Flags&history.Outage == 0:
		if q.held--; q.handled.Has(e.Message) {
			q.handledCount--
		}
	case e.Kind == history.Delivered && e.Flags&history.AutoAck != 0:
		q.detached++
	case e.Kind == history.Released && e.Flags&history.AutoAck != 0:
		q.detached--
	case e.Kind == history.Delivered && e.Flags&history.Retained != 0:
		q.isStream = true
		return false
	case e.Kind == history.Applied && q.isStream && q.handled.Add(e.Message):
		q.handledCount++
	case e.Kind == history.QueueUp:
		q.master, q.held = e.Node, 0
	default:
		return false
	}
	return true
}

// FirstEffect takes the latency of a message's first effect in a group.
func (m *Meter) FirstEffect(effect *history.Event, latency time.Duration) {
	m.queues[effect.Queue].latency.add(latency)
	if m.timeline != nil {
		m.timeline.addLatency(effect, latency)
	}
}

func (q *queueMeasures) merge(other *meteredQueue) {
	q.peak = max(q.peak, other.peak, other.backlog())
	q.latency.merge(&other.latency)
}

// latencies has an exact mean and longest, and percentiles to within 1%.
type latencies struct {
	histogram       *hdr.Histogram // of microseconds; nil until there is something in it
	sumHigh, sumLow uint64
	longest         time.Duration
}

func (l *latencies) open() {
	if l.histogram == nil {
		l.histogram = hdr.New(1, time.Duration(1<<63-1).Microseconds(), 2)
	}
}

func (l *latencies) addToSum(high, low uint64) {
	var carry uint64
	l.sumLow, carry = bits.Add64(l.sumLow, low, 0)
	l.sumHigh += high + carry
}

func (l *latencies) add(latency time.Duration) {
	l.open()
	_ = l.histogram.RecordValue(latency.Microseconds()) // it has room for any duration
	l.addToSum(0, uint64(latency))
	l.longest = max(l.longest, latency)
}

func (l *latencies) merge(other *latencies) {
	if other.histogram != nil {
		l.open()
		l.histogram.Merge(other.histogram)
		l.addToSum(other.sumHigh, other.sumLow)
		l.longest = max(l.longest, other.longest)
	}
}

func (l *latencies) mean() time.Duration {
	if l.histogram == nil {
		return 0
	}
	mean, _ := bits.Div64(l.sumHigh, l.sumLow, uint64(l.histogram.TotalCount()))
	return time.Duration(mean)
}

func (l *latencies) percentile(percent float64) time.Duration {
	if l.histogram == nil {
		return 0
	}
	return min(l.longest, time.Duration(l.histogram.ValueAtPercentile(percent))*time.Microsecond)
}
