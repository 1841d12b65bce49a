package reports

import (
	"slices"
	"testing"
	"time"

	"github.com/warren/warren/sim/history"
)

var oneQueue = &history.Cast{Queues: []string{"", "q"}, Clients: []history.Client{{}}}

func inQueue(kind history.Kind, node history.NodeID, flags history.Flags) history.Event {
	return history.Event{Kind: kind, Queue: 1, Node: node, Flags: flags}
}

func TestBacklogFollowsTheNewestMasterAndClientBuffers(t *testing.T) {
	m := NewMeter(oneQueue)
	for i, step := range []struct {
		event history.Event
		want  int64
	}{
		{inQueue(history.QueueUp, 1, 0), 0},
		{inQueue(history.Enqueued, 1, 0), 1},
		{inQueue(history.Enqueued, 1, 0), 2},
		{inQueue(history.Delivered, 1, 0), 2},
		{inQueue(history.Removed, 1, history.Outage), 2}, // it may come back
		{inQueue(history.QueueUp, 2, 0), 0},
		{inQueue(history.Restored, 2, 0), 1},
		{inQueue(history.Enqueued, 1, 0), 1}, // at a master that has been replaced
		{inQueue(history.Delivered, 2, history.AutoAck), 2},
		{inQueue(history.Removed, 2, 0), 1},
		{inQueue(history.Released, 0, history.AutoAck), 0},
	} {
		m.Read([]history.Event{step.event})
		if q := m.gauges[1]; q.Level() != step.want {
			t.Fatalf("after event %d the backlog is %d, want %d", i, q.Level(), step.want)
		}
	}
}

func TestLatenciesOfManyRunsArePooled(t *testing.T) {
	var quick, slow, all latencies
	for range 985 {
		quick.add(time.Millisecond)
	}
	for range 15 {
		slow.add(time.Second)
	}
	all.merge(&quick)
	all.merge(&slow)
	if mean, p99 := all.mean(), all.percentile(99); mean != 15985*time.Microsecond || p99 != time.Second {
		t.Errorf("mean %v and p99 %v", mean, p99)
	}
}

func TestATimelineKeepsItsTotalsAndPeakHoweverLongTheRun(t *testing.T) {
	m := NewMeter(oneQueue)
	timeline := m.KeepTimeline(0)
	m.Read([]history.Event{inQueue(history.QueueUp, 1, 0)})
	for i := range 20_000 {
		kinds := []history.Kind{history.Sent, history.Enqueued}
		if i >= 10_000 {
			kinds = []history.Kind{history.Applied, history.Removed}
		}
		for _, kind := range kinds {
			m.Read([]history.Event{{At: time.Duration(i) * time.Minute, Kind: kind, Queue: 1, Node: 1}})
		}
	}
	backlog := timeline.levels()[levelKey{readyCount, 1}]
	if len(timeline.buckets) > mostBuckets || slices.Max(backlog) != 10_000 || backlog[len(backlog)-1] != 0 {
		t.Errorf("%d buckets, with a backlog that peaks at %v", len(timeline.buckets), slices.Max(backlog))
	}
	c := timeline.throughputChart()
	lines, _, _ := c.shown()
	for _, line := range lines {
		area, points := 0.0, c.points(line.values, time.Second, 1)
		for i := 0; i < len(points); i += 2 {
			area += points[i].Y * (points[i+1].X - points[i].X)
		}
		if area < 9_999 || area > 10_001 {
			t.Errorf("the area under %s is %v messages", line.name(), area)
		}
	}
	if len(lines) != 2 {
		t.Errorf("%d lines, want published and applied", len(lines))
	}
}

func TestManySeedsGiveAMedianAndABandThatOneLongRunDoesNotStretch(t *testing.T) {
	var charts []chart
	for level := range 20 {
		charts = append(charts, chart{step: time.Second, span: 2 * time.Second, shape: levels, series: []series{{group: "q", values: []float64{float64(level + 1), 0}}}})
	}
	charts[0] = chart{step: time.Hour, span: time.Hour, shape: levels, series: []series{{group: "q", values: []float64{1}}}}
	merged := acrossSeeds(charts)
	if s := merged.series[0]; merged.span != 2*time.Second || !slices.Equal(s.values, []float64{10, 0}) || s.low[0] != 2 || s.high[0] != 18 {
		t.Errorf("got %+v", merged)
	}
}
