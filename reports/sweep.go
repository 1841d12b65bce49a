package reports

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/warren/warren/reports/phrase"
)

// Sweep is the same seeds of a scenario under each combination of one or two settings.
type Sweep struct {
	Name    string   `json:"name"`
	Axes    []Axis   `json:"vary"`
	Cells   []*Cell  `json:"cells"` // the last axis changes fastest
	Assumed []string `json:"assumed"`
}

// Axis is a setting, and the values that it takes.
type Axis struct {
	Path   string   `json:"path"`
	Values []string `json:"values"`
}

// Cell is what one combination came to. Rates and bytes are means over the seeds, and the drain time is the longest.
type Cell struct {
	Values        []string `json:"values"`
	FailingSeeds  int      `json:"failing_seeds"`
	Offered       *float64 `json:"offered_per_second"` // nil for as fast as it can
	Achieved      float64  `json:"achieved_per_second"`
	PeakBacklog   int64    `json:"peak_backlog"`
	DrainSeconds  *float64 `json:"drain_seconds"` // nil if a queue never drained, or none has a consumer
	MeanLatencyMS float64  `json:"mean_latency_ms"`
	P99LatencyMS  float64  `json:"p99_latency_ms"`
	NetworkBytes  int64    `json:"network_bytes"`
	Result        *Result  `json:"result"`

	consumed bool
}

// Passage is what a sweep takes from one run.
type Passage struct {
	offered, achieved float64
	drain             time.Duration
	drained           bool
	bytes             int64
}

// Passage closes the measuring, given the bytes that the run sent.
func (p *Pace) Passage(bytes int64) Passage {
	drain, drained := p.DrainTime()
	return Passage{p.Offered(), p.Achieved(), drain, drained, bytes}
}

// NewCell takes the runs in order of seed, so that its sums do not depend on which finished first.
func NewCell(values []string, tally *Tally, result *Result, runs []Passage, hasRates, consumed bool) *Cell {
	c := &Cell{Values: values, Result: result, FailingSeeds: result.failingSeeds(""), consumed: consumed}
	var offered, drain float64
	for _, run := range runs {
		offered, c.Achieved = offered+run.offered/float64(len(runs)), c.Achieved+run.achieved/float64(len(runs))
		drain, c.NetworkBytes = max(drain, run.drain.Seconds()), c.NetworkBytes+run.bytes
	}
	if c.NetworkBytes /= int64(max(1, len(runs))); hasRates {
		c.Offered = &offered
	}
	if len(runs) > 0 && !slices.ContainsFunc(runs, func(run Passage) bool { return !run.drained }) {
		c.DrainSeconds = &drain
	}
	var all latencies
	for _, q := range tally.Queues {
		c.PeakBacklog = max(c.PeakBacklog, q.Peak)
		all.merge(&q.Latency)
	}
	c.MeanLatencyMS, c.P99LatencyMS = milliseconds(all.mean()), milliseconds(all.percentile(99))
	return c
}

// measure is a column of a sweep, and a plot of it.
type measure struct {
	file, heading, unit string // a time's unit is seconds
	of                  func(*Cell) float64
	text                func(float64) string
}

var measures = []measure{
	{"failing-seeds", "failing seeds", "seeds", func(c *Cell) float64 { return float64(c.FailingSeeds) }, roughNumber},
	{"", "offered/s", "messages a second", func(c *Cell) float64 { return orNaN(c.Offered) }, roughNumber},
	{"throughput", "achieved/s", "messages a second", func(c *Cell) float64 { return c.Achieved }, roughNumber},
	{"peak-backlog", "peak backlog", "messages", func(c *Cell) float64 { return float64(c.PeakBacklog) }, roughNumber},
	{"drain-time", "drain time", "seconds", func(c *Cell) float64 { return orNaN(c.DrainSeconds) }, roughSeconds},
	{"mean-latency", "mean latency", "seconds", func(c *Cell) float64 { return cmp.Or(c.MeanLatencyMS/1000, math.NaN()) }, roughSeconds},
	{"p99-latency", "p99 latency", "seconds", func(c *Cell) float64 { return cmp.Or(c.P99LatencyMS/1000, math.NaN()) }, roughSeconds},
	{"network", "network", "megabytes a run", func(c *Cell) float64 { return float64(c.NetworkBytes) / 1e6 }, func(mb float64) string { return roughNumber(mb) + " MB" }},
}

// figure is NaN if there is none, as when no seed was run.
func (m *measure) figure(c *Cell) float64 {
	if c.Result.Seeds == 0 {
		return math.NaN()
	}
	return m.of(c)
}

func orNaN(value *float64) float64 { return *cmp.Or(value, new(math.NaN())) }

func roughSeconds(seconds float64) string { return roughTime(1000 * seconds) }

func roughNumber(value float64) string {
	if value < 100 {
		return fmt.Sprintf("%.3g", value)
	}
	return english.Sprintf("%.0f", value)
}

// Outcome is the worst of the cells'.
func (s *Sweep) Outcome() (worst Outcome) {
	for _, c := range s.Cells {
		worst = max(worst, c.Result.Outcome())
	}
	return worst
}

func (c *Cell) verdict() string {
	return strings.TrimSpace(string(c.Result.Verdict) + " " + strings.Join(phrase.Names(c.Result.violated()), ", "))
}

func (s *Sweep) table(heading func(*measure) string, text func(string) string, figure func(*measure, *Cell) string) [][]string {
	rows := [][]string{nil}
	for _, axis := range s.Axes {
		rows[0] = append(rows[0], text(axis.Path))
	}
	rows[0] = append(rows[0], "verdict")
	for i := range measures {
		rows[0] = append(rows[0], heading(&measures[i]))
	}
	for _, c := range s.Cells {
		var row []string
		for _, value := range c.Values {
			row = append(row, text(value))
		}
		row = append(row, c.verdict())
		for i := range measures {
			row = append(row, figure(&measures[i], c))
		}
		rows = append(rows, row)
	}
	return rows
}

// Text returns the table for a terminal, with what was assumed and what makes any cell doubtful.
func (s *Sweep) Text() string {
	var p page
	p.line("%s, %s%s each", s.Name, phrase.When(s.Cells[0].Result.Seeds != s.Cells[len(s.Cells)-1].Result.Seeds, "up to "), count(s.Cells[0].Result.Seeds, "seed"))
	p.table(len(s.Axes)+1, s.table(func(m *measure) string { return m.heading }, Printable, func(m *measure, c *Cell) string {
		switch value := m.figure(c); {
		case !math.IsNaN(value):
			return m.text(value)
		case c.Result.Seeds == 0:
		case m.file == "":
			return "flat out"
		case m.file == "drain-time" && c.consumed:
			return "never"
		}
		return "-"
	}))
	p.line("")
	var told []string
	for _, c := range s.Cells {
		for _, reason := range c.Result.Undecided {
			p.line("undecided with %s: %s", strings.Join(c.Values, ", "), reason)
		}
		for _, note := range c.Result.Notes {
			if !slices.Contains(told, note) {
				told = append(told, note)
				p.line("note, first with %s: %s", strings.Join(c.Values, ", "), note)
			}
		}
	}
	p.line("Service times assumed: %s.", strings.Join(s.Assumed, "; "))
	return p.String()
}

// WriteJSON writes the sweep in format 1.
func (s *Sweep) WriteJSON(w io.Writer) error {
	return encodeJSON(w, struct {
		Format int    `json:"format"`
		Sweep  *Sweep `json:"sweep"`
	}{1, s})
}

// Write saves the table as CSV in a folder, with a plot of each measure, and returns the paths.
func (s *Sweep) Write(folder string) ([]string, error) {
	paths := []string{filepath.Join(folder, "sweep.csv")}
	heading := func(m *measure) string { return strings.TrimSuffix(m.heading, "/s") + " (" + m.unit + ")" }
	if err := writeCSV(paths[0], s.table(heading, cellText, func(m *measure, c *Cell) string { return cellNumber(m.figure(c)) })); err != nil {
		return nil, err
	}
	for i := range measures {
		if m := &measures[i]; m.file != "" {
			written, err := writeImages(s.draw(m), filepath.Join(folder, "sweep-"+m.file))
			if paths = append(paths, written...); err != nil {
				return nil, err
			}
		}
	}
	return paths, nil
}
