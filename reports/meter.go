package reports

import (
	"math/bits"
	"time"

	hdr "github.com/HdrHistogram/hdrhistogram-go"

	"github.com/warren/warren/checkers"
	"github.com/warren/warren/sim/history"
)

// Meter measures the backlog and the latency of each queue in one run.
type Meter struct {
	cast      *history.Cast
	gauges    []checkers.Gauge // by QueueID
	latencies []latencies      // likewise
	timeline  *Timeline
	impacts   impacts
	coverage  coverage
	changes   map[history.Cause]bool // what nodes have done
}

// queueMeasures are integers, so that those of many runs merge exactly.
type queueMeasures struct {
	peak    int64
	latency latencies
}

// NewMeter returns a meter for a history with that cast.
func NewMeter(cast *history.Cast) *Meter {
	return &Meter{
		cast: cast, gauges: checkers.NewGauges(cast), latencies: make([]latencies, len(cast.Queues)),
		impacts: impacts{effects: make([]Effect, len(cast.Faults))},
		changes: map[history.Cause]bool{},
	}
}

// Read implements history.Reader.
func (m *Meter) Read(events []history.Event) {
	for i := range events {
		e := &events[i]
		if e.Kind == history.FaultBegan || len(m.impacts.open) > 0 {
			m.impacts.observe(e)
		}
		m.coverage.observe(e)
		if e.Kind == history.NodeChanged {
			m.changes[e.Cause] = true
		}
		if g := &m.gauges[e.Queue]; e.Queue != 0 && g.Follow(e) && m.timeline != nil {
			m.timeline.setBacklog(e, g.Before(), g.Level())
		}
		if m.timeline != nil {
			m.timeline.observe(e)
		}
	}
}

// FaultsMet returns how many faults have met a message.
func (m *Meter) FaultsMet() (count int) {
	for _, effect := range m.impacts.effects {
		if effect.Impact == MetAMessage {
			count++
		}
	}
	return count
}

// MeanLatencyMS returns that of all queues together.
func (m *Meter) MeanLatencyMS() float64 {
	var all latencies
	for i := range m.latencies {
		all.merge(&m.latencies[i])
	}
	return milliseconds(all.mean())
}

// FirstEffect takes the latency of a message's first effect in a group.
func (m *Meter) FirstEffect(effect *history.Event, latency time.Duration) {
	m.latencies[effect.Queue].add(latency)
	if m.timeline != nil {
		m.timeline.addLatency(effect, latency)
	}
}

func (q *queueMeasures) merge(m *Meter, id int) {
	q.peak = max(q.peak, m.gauges[id].Peak())
	q.latency.merge(&m.latencies[id])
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
