package scenarios

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/warren/warren/model/app"
	"github.com/warren/warren/reports"
	"github.com/warren/warren/reports/phrase"
	"github.com/warren/warren/scenarios/document"
)

// Limits on a sweep.
const (
	maxCells      = 400
	maxSweptSeeds = 100_000
)

// parseAxis reads PATH=A,B,C. A comma within brackets, braces or quotes is part of its value.
func parseAxis(text string) (reports.Axis, error) {
	path, list, found := document.CutPath(text)
	axis := reports.Axis{Path: path}
	depth, quote, start := 0, rune(0), 0
	for i, r := range list + "," {
		switch {
		case quote != 0 && r != quote:
		case r == '"' || r == '\'':
			quote = r - quote
		case r == '[' || r == '{':
			depth++
		case r == ']' || r == '}':
			depth--
		case r == ',' && depth == 0:
			axis.Values, start = append(axis.Values, strings.TrimSpace(list[start:i])), i+1
		}
	}
	if !found || start <= len(list) || slices.Contains(axis.Values, "") {
		return axis, fmt.Errorf("--vary %s: write PATH=A,B,C, such as consumers.billing.instances=1,2,4", text)
	}
	return axis, nil
}

// Sweep runs the same seeds of one scenario under each combination of the values of one or two settings.
// It loads them all before it runs any.
func Sweep(ctx context.Context, selection Selection, vary []string, options Options) (*reports.Sweep, error) {
	sweep, combinations := &reports.Sweep{}, [][]string{nil}
	for _, text := range vary {
		axis, err := parseAxis(text)
		if err != nil {
			return nil, err
		}
		var longer [][]string
		for _, values := range combinations {
			for _, value := range axis.Values {
				longer = append(longer, append(slices.Clone(values), value))
			}
		}
		if sweep.Axes, combinations = append(sweep.Axes, axis), longer; len(combinations) > maxCells {
			return nil, fmt.Errorf("a sweep can have at most %d combinations", maxCells)
		}
	}
	if len(vary) == 0 || len(vary) > 2 || len(vary) == 2 && sweep.Axes[0].Path == sweep.Axes[1].Path {
		return nil, errors.New("sweep takes one or two different settings to vary, as in --vary consumers.billing.instances=1,2,4")
	}
	var variants []*Scenario
	for _, values := range combinations {
		varied := selection
		for i, value := range values {
			varied.Sets = append(slices.Clone(varied.Sets), sweep.Axes[i].Path+"="+value)
		}
		s, err := LoadOne(varied)
		if err != nil {
			return nil, err
		}
		if variants = append(variants, s); s.seedsFor(options).total > maxSweptSeeds {
			return nil, fmt.Errorf("a sweep can have at most %d seeds", maxSweptSeeds)
		}
	}
	sweep.Name, sweep.Assumed = variants[0].Name, variants[0].serviceTimes()
	for _, s := range variants {
		times := s.serviceTimes()
		sweep.Assumed = slices.DeleteFunc(sweep.Assumed, func(time string) bool { return !slices.Contains(times, time) })
	}
	for i, s := range variants {
		options.Progress.Begin(fmt.Sprintf("%s, %d of %d", s.Name, i+1, len(variants)), s.seedsFor(options).total)
		sweep.Cells = append(sweep.Cells, s.cell(ctx, combinations[i], options))
	}
	options.Progress.End()
	return sweep, nil
}

func (s *Scenario) cell(ctx context.Context, values []string, options Options) *reports.Cell {
	type paced struct {
		run  *reports.Run
		pace *reports.Pace
	}
	seeds, tally := s.seedsFor(options), reports.NewTally()
	passages := make([]reports.Passage, seeds.total)
	done := gather(ctx, seeds.total, options.Jobs, time.Time{}, func(i int) paced {
		pace := reports.NewPace(&s.cast)
		return paced{guarded(seeds.at(i), func() *reports.Run { return s.trial(seeds.at(i)).run(pace) }), pace}
	}, func(i int, p paced) {
		tally.Add(p.run)
		passages[i] = p.pace.Passage(p.run.Bytes)
		options.Progress.Step()
	})
	brief := s.brief(tally, seeds.first)
	if brief.Interrupted, brief.SeedsLeft = done < seeds.total, seeds.total-done; brief.Interrupted {
		passages = slices.DeleteFunc(passages, func(p reports.Passage) bool { return p == reports.Passage{} })
	}
	hasRates := !slices.ContainsFunc(s.plan.Producers, func(p app.ProducerConfig) bool { return p.Schedule == nil })
	return reports.NewCell(values, tally, tally.Result(brief, nil), passages, hasRates, len(s.cast.Groups) > 0)
}

// serviceTimes lists what a scenario's figures rest on, by their keys.
func (s *Scenario) serviceTimes() []string {
	p := &s.plan
	times := []string{
		fmt.Sprint("network.latency ", p.Network.Latency), fmt.Sprintf("network.bandwidth %gMbit/s", float64(p.Network.BytesPerSecond)*8/1e6),
		fmt.Sprint("broker.publish_time ", p.Broker.PublishTime), fmt.Sprint("disk.write ", p.Broker.Disk.Write), fmt.Sprint("disk.sync ", p.Broker.Disk.Sync),
	}
	if len(p.Consumers) > 0 {
		times = append(times, fmt.Sprint("database.latency ", p.Database.Latency))
	}
	for _, c := range p.Consumers {
		work := c.Work.Low.String() + phrase.When(c.Work.High != c.Work.Low, " to "+c.Work.High.String())
		if c.Work.Mean > 0 {
			work = c.Work.Mean.String() + " on average"
		}
		times = append(times, "work of "+c.Name+" "+work)
	}
	return times
}
