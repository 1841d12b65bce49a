package reports

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/warren/warren/reports/phrase"
	"github.com/warren/warren/sim/history"
)

// chart is what one plot shows: values at even steps of virtual time.
type chart struct {
	file, title string
	unit        string // empty for a time, whose values are in seconds
	step, span  time.Duration
	series      []series
	shape       shape
}

// shape is what kind of thing a chart's values are.
type shape uint8

const (
	rates   shape = iota // zero once the run is over
	levels               // the last stays
	samples              // NaN where there is none
)

// series is one line. Those of a group share a colour.
type series struct {
	group, part string
	values      []float64
	low, high   []float64 // across many seeds
	dashed      bool
}

func (s *series) name() string { return s.group + phrase.When(s.part != "", " "+s.part) }

// at returns a series' value in one of the chart's steps, however late.
func (c *chart) at(s *series, step int) float64 {
	switch {
	case step < len(s.values):
		return s.values[step]
	case c.shape == samples:
		return math.NaN()
	case c.shape == levels && len(s.values) > 0:
		return s.values[len(s.values)-1]
	}
	return 0
}

func (t *Timeline) span() time.Duration { return time.Duration(max(len(t.buckets), 1)) * t.width }

// charts has the backlogs of only so many queues.
func (t *Timeline) charts(mostQueues int) []chart {
	all := []chart{t.throughputChart(), t.backlogChart(mostQueues), t.latencyChart()}
	if slices.ContainsFunc(t.cast.Groups, func(g history.Group) bool { return g.Scales > 0 }) {
		all = append(all, t.consumersChart())
	}
	return all
}

func (t *Timeline) throughputChart() chart {
	// A bucket that holds only a few messages would draw the rounding, not the rate.
	const enough = 40
	counts := []int64{1}
	for _, b := range t.buckets {
		if most := slices.Max(b.counts[:]); most > 0 {
			counts = append(counts, most)
		}
	}
	slices.Sort(counts)
	typical := counts[len(counts)/2]
	together := int(min(4, (enough+typical-1)/typical))
	c := chart{file: "throughput", title: "Throughput", unit: "messages a second", step: t.width * time.Duration(together), span: t.span()}
	for f, name := range []string{published: "published", confirmed: "confirmed", delivered: "delivered", applied: "applied"} {
		line := series{group: name, dashed: f%2 == 1} // it often lies on the one before
		for group := range slices.Chunk(t.buckets, together) {
			var n int64
			for _, b := range group {
				n += b.counts[f]
			}
			line.values = append(line.values, float64(n)/(t.width*time.Duration(len(group))).Seconds())
		}
		c.series = append(c.series, line)
	}
	return c
}

func (t *Timeline) backlogChart(mostQueues int) chart {
	c := chart{file: "backlog", title: "Backlog", unit: "messages", step: t.width, span: t.span(), shape: levels}
	all, depths := t.levels(), map[history.QueueID]float64{}
	for key, values := range all {
		if key.of != instanceCount {
			depths[history.QueueID(key.id)] += slices.Max(values)
		}
	}
	queues := slices.SortedFunc(maps.Keys(depths), func(a, b history.QueueID) int { return cmp.Or(cmp.Compare(depths[b], depths[a]), cmp.Compare(a, b)) })
	for _, id := range queues[:min(len(queues), mostQueues)] {
		c.series = append(c.series,
			series{group: t.cast.Queues[id], part: "ready", values: all[levelKey{readyCount, uint32(id)}]},
			series{group: t.cast.Queues[id], part: "unacknowledged", values: all[levelKey{unackedCount, uint32(id)}], dashed: true})
	}
	return c
}

func (t *Timeline) latencyChart() chart {
	c := chart{file: "latency", title: "Latency from due to applied", step: t.width, span: t.span(), shape: samples}
	for _, percent := range []float64{99, 90, 50} {
		line := series{group: fmt.Sprintf("p%.0f", percent)}
		for i := range t.buckets {
			if line.values = append(line.values, math.NaN()); t.buckets[i].latency.histogram != nil {
				line.values[i] = t.buckets[i].latency.percentile(percent).Seconds()
			}
		}
		c.series = append(c.series, line)
	}
	return c
}

func (t *Timeline) consumersChart() chart {
	c, all := chart{file: "consumers", title: "Consumers", unit: "instances wanted", step: t.width, span: t.span(), shape: levels}, t.levels()
	for i, g := range t.cast.Groups {
		if g.Scales > 0 {
			c.series = append(c.series, series{group: g.Name, values: all[levelKey{instanceCount, uint32(i)}]})
		}
	}
	return c
}

// acrossSeeds returns the median of one chart from each seed, with the band from the 10th to the 90th percentile.
// It ends where nine in ten of them have, so that one long run does not squeeze the rest.
func acrossSeeds(charts []chart) chart {
	slices.SortStableFunc(charts, func(a, b chart) int { return cmp.Compare(a.span, b.span) })
	merged := charts[rankOf(90, len(charts))]
	merged.series = nil
	lines := map[string][]*series{} // by name and seed
	for i := range charts {
		for j := range charts[i].series {
			s := &charts[i].series[j]
			if lines[s.name()] == nil {
				lines[s.name()] = slices.Repeat([]*series{{}}, len(charts))
				merged.series = append(merged.series, series{group: s.group, part: s.part, dashed: s.dashed})
			}
			lines[s.name()][i] = s
		}
	}
	for i := range merged.series {
		s := &merged.series[i]
		for at := time.Duration(0); at < merged.span; at += merged.step {
			var values []float64
			for seed, line := range lines[s.name()] {
				values = append(values, charts[seed].over(line, at, at+merged.step))
			}
			if values = slices.DeleteFunc(values, math.IsNaN); len(values) == 0 {
				values = []float64{math.NaN()}
			}
			slices.Sort(values)
			s.low, s.values = append(s.low, values[rankOf(10, len(values))]), append(s.values, values[rankOf(50, len(values))])
			s.high = append(s.high, values[rankOf(90, len(values))])
		}
	}
	return merged
}

func rankOf(percent, count int) int { return (percent*count+99)/100 - 1 }

// over returns a series' mean rate during a time, or else its greatest value.
func (c *chart) over(s *series, from, to time.Duration) float64 {
	first, last := int(from/c.step), int((to-1)/c.step)
	sum, most := 0.0, math.NaN()
	for step := first; step <= min(last, max(first, len(s.values))); step++ {
		value := c.at(s, step)
		if sum += value; value > most || math.IsNaN(most) {
			most = value
		}
	}
	if c.shape == rates {
		return sum / float64(last-first+1)
	}
	return most
}
