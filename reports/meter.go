package reports

import (
	"time"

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
	changes   map[history.Cause]int // 1 for what some node has done
}

// queueMeasures are integers, so that those of many runs merge exactly.
type queueMeasures struct {
	Peak    int64     `json:"peak"`
	Latency latencies `json:"latency"`
}

// NewMeter returns a meter for a history with that cast.
func NewMeter(cast *history.Cast) *Meter {
	return &Meter{
		cast: cast, gauges: checkers.NewGauges(cast), latencies: make([]latencies, len(cast.Queues)),
		impacts: impacts{effects: make([]Effect, len(cast.Faults))},
		changes: map[history.Cause]int{},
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
			m.changes[e.Cause] = 1
		}
		g := &m.gauges[e.Queue]
		if e.Queue != 0 {
			g.Follow(e)
		}
		if m.timeline != nil {
			m.timeline.observe(e, g.Level())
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
