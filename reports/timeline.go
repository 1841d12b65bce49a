package reports

import (
	"math"
	"slices"
	"time"

	"github.com/warren/warren/sim/history"
)

// mostBuckets bounds a timeline: when a run outgrows them, they are merged in pairs.
const mostBuckets = 240

// Timeline is one run's rates, backlogs and latencies over time, in memory that does not grow with the run.
type Timeline struct {
	cast    *history.Cast
	width   time.Duration
	buckets []bucket
	faults  []faultSpan
	alarms  []faultSpan     // that no fault imposed
	masters []history.Event // each promotion
}

type bucket struct {
	counts  [flowCount]int64
	backlog map[history.QueueID]backlogSpan // of the queues that changed
	latency latencies
}

type backlogSpan struct{ peak, last int64 }

// flow is a stage that messages are counted at.
type flow int

const (
	published flow = iota
	confirmed
	applied
	flowCount
)

var flows = map[history.Kind]flow{history.Sent: published, history.Resent: published, history.Confirmed: confirmed, history.Applied: applied}

type faultSpan struct {
	began history.Event
	ended time.Duration // when it began, if it is over at once
}

// KeepTimeline makes the meter also keep a timeline, which it returns.
func (m *Meter) KeepTimeline() *Timeline {
	m.timeline = &Timeline{cast: m.cast, width: time.Millisecond}
	return m.timeline
}

func (t *Timeline) observe(e *history.Event) {
	switch e.Kind {
	case history.Sent, history.Resent, history.Confirmed, history.Applied:
		t.bucketAt(e.At).counts[flows[e.Kind]]++
	case history.FaultBegan:
		t.faults = append(t.faults, faultSpan{*e, e.At})
	case history.FaultEnded:
		for i := range t.faults {
			if t.faults[i].began.Value == e.Value {
				t.faults[i].ended = e.At
			}
		}
	case history.NodeChanged:
		t.followAlarms(e)
	case history.QueueUp:
		if e.Cause == history.MirrorPromoted || e.Cause == history.LeaderElected {
			t.masters = append(t.masters, *e)
		}
	}
}

func (t *Timeline) followAlarms(e *history.Event) {
	const stillOn = time.Duration(math.MaxInt64)
	open := slices.IndexFunc(t.alarms, func(a faultSpan) bool { return a.began.Node == e.Node && a.ended == stillOn })
	imposed := len(t.faults) > 0 && t.faults[len(t.faults)-1].began.At == e.At
	switch {
	case e.Cause == history.AlarmRaised && open < 0 && !imposed && len(t.alarms) < mostBuckets:
		t.alarms = append(t.alarms, faultSpan{*e, stillOn})
	case e.Cause == history.AlarmCleared && open >= 0:
		t.alarms[open].ended = e.At
	}
}

func (t *Timeline) setBacklog(e *history.Event, before, after int64) {
	if e.Kind == history.QueueUp && !t.hasHeld(e.Queue) {
		return // an idle queue's failover is no reason to stretch the plots
	}
	b := t.bucketAt(e.At)
	if b.backlog == nil {
		b.backlog = map[history.QueueID]backlogSpan{}
	}
	b.backlog[e.Queue] = backlogSpan{max(b.backlog[e.Queue].peak, before), after}
}

// hasHeld reports whether a queue's backlog was above zero when it last changed.
func (t *Timeline) hasHeld(queue history.QueueID) bool {
	for i := len(t.buckets) - 1; i >= 0; i-- {
		if span, changed := t.buckets[i].backlog[queue]; changed {
			return span.last > 0
		}
	}
	return false
}

func (t *Timeline) addLatency(effect *history.Event, latency time.Duration) {
	t.bucketAt(effect.At).latency.add(latency)
}

func (t *Timeline) bucketAt(at time.Duration) *bucket {
	for at/t.width >= mostBuckets {
		t.halve()
	}
	for int(at/t.width) >= len(t.buckets) {
		t.buckets = append(t.buckets, bucket{})
	}
	return &t.buckets[at/t.width]
}

func (t *Timeline) halve() {
	merged := make([]bucket, (len(t.buckets)+1)/2)
	for i := range t.buckets {
		from, into := &t.buckets[i], &merged[i/2]
		for f, n := range from.counts {
			into.counts[f] += n
		}
		if into.backlog == nil {
			into.backlog = map[history.QueueID]backlogSpan{}
		}
		for queue, span := range from.backlog {
			into.backlog[queue] = backlogSpan{max(into.backlog[queue].peak, span.peak), span.last}
		}
		into.latency.merge(&from.latency)
	}
	t.buckets, t.width = merged, 2*t.width
}

// backlogs returns each queue's greatest backlog in each bucket, and then its final one.
func (t *Timeline) backlogs() map[history.QueueID][]int64 {
	series, level := map[history.QueueID][]int64{}, map[history.QueueID]int64{}
	for _, b := range t.buckets {
		for queue := range b.backlog {
			series[queue] = nil
		}
	}
	for queue := range series {
		for _, b := range t.buckets {
			span, changed := b.backlog[queue]
			series[queue] = append(series[queue], max(level[queue], span.peak, span.last))
			if changed {
				level[queue] = span.last
			}
		}
		series[queue] = append(series[queue], level[queue])
	}
	return series
}
