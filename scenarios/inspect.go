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
		_ = bugIn(func() { // a run of that seed reports it
			for _, f := range s.trial(seed).plan.Faults {
				lines = append(lines, faultLine(&f))
			}
		})
	}
	return lines
}

// ErrInterrupted means that the context ended before there was anything to show.
var ErrInterrupted = errors.New("interrupted")

// drawing is what one seed gives to a plot: all of it, or an outline to put with others.
type drawing struct {
	plots   *reports.Plots
	outline reports.Outline
	bug     string
}

// Plot draws one seed or, if the options ask for more, their median. With ErrBug there may still be plots.
func (s *Scenario) Plot(ctx context.Context, options Options) (*reports.Plots, error) {
	if s.unrunnable {
		return nil, fmt.Errorf("%s cannot be simulated: %s", s.Name, s.undecided[len(s.undecided)-1])
	}
	seeds := s.seedsFor(options)
	options.Progress.Begin(s.Name, seeds.total)
	defer options.Progress.End()
	drawings := make([]drawing, seeds.total)
	done := gather(ctx, seeds.total, options.Jobs, time.Time{}, func(i int) drawing {
		return s.draw(seeds.at(i), options.Until, seeds.total == 1)
	}, func(i int, d drawing) {
		drawings[i] = d
		options.Progress.Step()
	})
	if done < seeds.total {
		return nil, ErrInterrupted
	}
	var problem error
	var outlines []reports.Outline
	for i, d := range drawings {
		if d.bug == "" {
			outlines = append(outlines, d.outline)
		} else if problem == nil {
			problem = fmt.Errorf("seed %d %w (%s)", seeds.at(i), ErrBug, d.bug)
		}
	}
	if seeds.total == 1 || outlines == nil {
		return drawings[0].plots, problem
	}
	return reports.AcrossSeeds(fmt.Sprintf("%s, median of %d seeds and 10–90%%", s.Name, len(outlines)), outlines), problem
}

func (s *Scenario) draw(seed uint64, until time.Duration, alone bool) (d drawing) {
	d.bug = bugIn(func() {
		t := s.trial(seed)
		meter := reports.NewMeter(&t.cast)
		timeline := meter.KeepTimeline(until)
		if t.measure(meter); alone {
			d.plots = timeline.Plots(fmt.Sprintf("%s, seed %d", s.Name, seed))
		} else {
			d.outline = timeline.Outline()
		}
	})
	return d
}

// exhibit plots the first seed that failed, or else the first of all.
func (s *Scenario) exhibit(ctx context.Context, result *reports.Result, seed uint64, bugs *bugLog) (exhibit *reports.Exhibit) {
	if len(result.Violations) > 0 {
		seed = result.Violations[0].Seeds[0]
	}
	var drawn drawing
	if !s.unrunnable {
		drawn, _ = interruptibly(ctx, func() drawing { return s.draw(seed, 0, true) })
	}
	bugs.add("plotting", seed, drawn.bug)
	bugs.guard("drawing", seed, func() { exhibit = reports.NewExhibit(s.Description, s.diagram(), drawn.plots) })
	return exhibit
}
