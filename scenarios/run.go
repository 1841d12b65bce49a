package scenarios

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/warren/warren/reports"
)

// MaxSeeds is the most seeds that one scenario can be run with at a time.
const MaxSeeds = 1_000_000_000

// Options say how to run a scenario. The zero value runs the scenario's own seeds, one at a time.
type Options struct {
	Seeds int           // run seeds 1 to this
	Seed  *uint64       // run only this one
	For   time.Duration // run seeds from 1 on for this long
	Jobs  int
	Out   string // the folder for repro files; none are written if it is empty

	Shrink       bool // the first failure of each kind
	Fix          bool // look for settings under which it passes
	SkipExpected bool // do neither for what the scenario expects
}

// FirstSeed returns the seed that a repro file names, or else 1.
func (s *Scenario) FirstSeed() uint64 { return *cmp.Or(s.seed, new(uint64(1))) }

// Run simulates the seeds, and tells the story of the first failure of each kind. If the context ends
// first, the result is of what was done by then. An error means that a repro could not be written.
func (s *Scenario) Run(ctx context.Context, options Options) (*reports.Result, error) {
	first, count, searching := uint64(1), cmp.Or(options.Seeds, s.seeds), ctx
	switch {
	case s.unrunnable:
		count = 0
	case options.Seed != nil || options.Seeds == 0 && s.seed != nil:
		first, count = *cmp.Or(options.Seed, s.seed), 1
	case options.For > 0:
		var stop context.CancelFunc
		searching, stop = context.WithTimeout(ctx, options.For)
		defer stop()
		count = MaxSeeds
	}
	tally := reports.NewTally(&s.cast)
	done := s.addSeeds(searching, tally, count, options.Jobs, func(i int) uint64 { return first + uint64(i) })
	brief := s.brief(tally)
	if searching == ctx {
		brief.SeedsLeft = count - done
	}
	brief.Interrupted = done < count && ctx.Err() != nil
	result := tally.Result(brief)

	wanted := func(v *reports.Violation) bool {
		return !options.SkipExpected || !slices.Contains(s.expect, v.Property)
	}
	err := s.explain(ctx, result, options, wanted)
	if options.Fix && ctx.Err() == nil && slices.ContainsFunc(result.Violations, wanted) {
		result.Fix = s.findFix(ctx, result, first, tally.MeanSteps(), options.Jobs)
	}
	return result, err
}

func (s *Scenario) brief(tally *reports.Tally) reports.Brief {
	command := []string{"warren", "replay", s.argument}
	for _, set := range s.sets {
		command = append(command, asFlag(set)...)
	}
	return reports.Brief{
		Name: s.Name, Expect: s.expect, Notes: slices.Concat(s.reproNotes(tally), s.faultNotes(tally), s.notes),
		Undecided: append(s.untested(tally), s.undecided...), Command: command,
	}
}

// addSeeds returns how many it ran. They are always the first so many, and a deadline lets at least one through.
func (s *Scenario) addSeeds(ctx context.Context, tally *reports.Tally, count, jobs int, seed func(int) uint64) int {
	var adding sync.Mutex
	return inParallel(ctx, count, jobs, func(i int) {
		run := s.runSeed(seed(i))
		adding.Lock()
		defer adding.Unlock()
		tally.Add(run)
	})
}

func inParallel(ctx context.Context, count, jobs int, work func(int)) (done int) {
	var next atomic.Int64
	var workers sync.WaitGroup
	for range min(max(jobs, 1), count) {
		workers.Go(func() {
			for ctx.Err() == nil || next.Load() == 0 && errors.Is(ctx.Err(), context.DeadlineExceeded) {
				i := next.Add(1) - 1
				if i >= int64(count) {
					return
				}
				work(int(i))
			}
		})
	}
	workers.Wait()
	return int(min(next.Load(), int64(count)))
}

func (s *Scenario) runSeed(seed uint64) *reports.Run {
	return guarded(seed, func() *reports.Run { return s.trial(seed).run() })
}

// guarded turns a panic into a result, so that a bug in Warren costs only that run.
func guarded(seed uint64, simulate func() *reports.Run) (run *reports.Run) {
	defer func() {
		if problem := recover(); problem != nil {
			run = &reports.Run{Seed: seed, Bug: fmt.Sprint(problem)}
		}
	}()
	return simulate()
}
