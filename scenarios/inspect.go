package scenarios

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/warren/warren/reports"
)

// MaxPlottedSeeds is the most that one plot can be of.
const MaxPlottedSeeds = 1000

// Faults describes every fault of a seed, as a scenario file would.
func (s *Scenario) Faults(seed uint64) []string {
	var lines []string
	if !s.unrunnable {
		for _, f := range s.trial(seed).plan.Faults {
			lines = append(lines, faultLine(&f))
		}
	}
	return lines
}

// ErrInterrupted means that the context ended before there was anything to show.
var ErrInterrupted = errors.New("interrupted")

// Plot draws one seed or, if the options ask for more, their median.
func (s *Scenario) Plot(ctx context.Context, options Options) (*reports.Plots, error) {
	if s.unrunnable {
		return nil, fmt.Errorf("%s cannot be simulated: %s", s.Name, s.undecided[len(s.undecided)-1])
	}
	seeds := s.seedsFor(options)
	var plots *reports.Plots
	var problem error
	outlines := make([]reports.Outline, seeds.total)
	options.Progress.Begin(s.Name, seeds.total)
	defer options.Progress.End()
	type drawn struct {
		timeline *reports.Timeline
		bug      string
	}
	done := gather(ctx, seeds.total, options.Jobs, time.Time{}, func(i int) (d drawn) {
		d.bug = guarded(seeds.at(i), func() *reports.Run {
			t := s.trial(seeds.at(i))
			meter := reports.NewMeter(&t.cast)
			d.timeline = meter.KeepTimeline(options.Until)
			return t.measure(meter)
		}).Bug
		return d
	}, func(i int, d drawn) {
		switch options.Progress.Step(); {
		case d.bug != "":
			problem = fmt.Errorf("seed %d met a bug in Warren (%s)", seeds.at(i), d.bug)
		case seeds.total == 1:
			plots = d.timeline.Plots(fmt.Sprintf("%s, seed %d", s.Name, seeds.first))
		default:
			outlines[i] = d.timeline.Outline()
		}
	})
	switch {
	case done < seeds.total:
		return nil, ErrInterrupted
	case problem != nil || plots != nil:
		return plots, problem
	}
	return reports.AcrossSeeds(fmt.Sprintf("%s, median of %d seeds and 10–90%%", s.Name, seeds.total), outlines), nil
}

// exhibit plots the first seed that failed, or else the first of all.
func (s *Scenario) exhibit(ctx context.Context, result *reports.Result, seed uint64) *reports.Exhibit {
	if len(result.Violations) > 0 {
		seed = result.Violations[0].Seeds[0]
	}
	plots, _ := s.Plot(ctx, Options{Seed: &seed}) // the result tells why there are none
	return reports.NewExhibit(s.Description, s.diagram(), plots)
}
