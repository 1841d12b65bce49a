package scenarios

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/warren/warren/reports"
)

// Options say how to run a scenario. The zero value runs the scenario's own seeds, one at a time.
type Options struct {
	Seeds    int           // run this many
	Seed     *uint64       // run only this one
	SeedFrom string        // begin at a seed that this text decides, not at 1
	For      time.Duration // run as many as fit
	Shard    Shard         // run only this share of them
	Jobs     int
	Out      string // the folder for repro files; none are written if it is empty

	Shrink       bool // the first failure of each kind
	Fix          bool // look for settings under which it passes
	SkipExpected bool // do neither for what the scenario expects
	Exhibit      bool // draw what an HTML page shows

	Until time.Duration // of virtual time, where plots end; zero for the end of the run

	Baseline *reports.Baseline // its failures are neither shrunk nor fixed
	Progress *reports.Progress
}

// Run simulates the seeds, and tells the story of the first failure of each kind. If the context ends
// first, the result is of what was done by then. An error means that a repro could not be written.
func (s *Scenario) Run(ctx context.Context, options Options) (*reports.Result, error) {
	seeds, tally := s.seedsFor(options), reports.NewTally()
	timed := seeds.total == MaxSeeds && options.For > 0
	deadline, planned := time.Time{}, seeds.count()
	if timed {
		deadline, planned = time.Now().Add(options.For), 0
	}
	options.Progress.Begin(s.Name, planned)
	defer options.Progress.End()
	done := gather(ctx, seeds.count(), options.Jobs, deadline, func(i int) *reports.Run { return s.runSeed(seeds.at(i)) }, func(_ int, run *reports.Run) {
		tally.Add(run)
		options.Progress.Step()
	})
	brief := s.brief(tally, seeds.first)
	if brief.Interrupted = done < seeds.count() && ctx.Err() != nil; timed {
		seeds.total = done
	} else {
		brief.SeedsLeft = seeds.count() - done
	}
	result := tally.Result(brief, s.shardOf(seeds))
	options.Baseline.Apply(result)

	wanted := func(v *reports.Violation) bool { return result.IsSurprise(v) || !v.Known && !options.SkipExpected }
	bugs := &bugLog{}
	err := s.explain(ctx, result, options, wanted, bugs)
	if options.Fix && ctx.Err() == nil && slices.ContainsFunc(result.Violations, wanted) {
		options.Progress.Begin(s.Name+": trying fixes", 0)
		bugs.guard("seeking a fix for", result.Violations[0].Seeds[0], func() { result.Fix = s.findFix(ctx, result, tally, seeds, options, bugs) })
	}
	if options.Exhibit {
		result.Exhibit = s.exhibit(ctx, result, seeds.first, bugs)
	}
	bugs.report(result)
	return result, err
}

// gather simulates in parallel and adds one at a time, and returns how many it added. Past a deadline, if there is one, it
// finishes what it has begun, so that those are the first so many. When the context ends it waits for nothing.
func gather[T any](ctx context.Context, count, jobs int, deadline time.Time, simulate func(int) T, add func(int, T)) (added int) {
	var adding sync.Mutex
	finished, closed := make(chan struct{}), false
	go func() {
		defer close(finished)
		over := func(i int64) bool {
			return ctx.Err() != nil || i > 0 && !deadline.IsZero() && time.Now().After(deadline)
		}
		inParallel(count, jobs, over, func(i int) {
			outcome := simulate(i)
			adding.Lock()
			defer adding.Unlock()
			if !closed {
				add(i, outcome)
				added++
			}
		})
	}()
	select {
	case <-finished:
	case <-ctx.Done():
	}
	adding.Lock()
	defer adding.Unlock()
	closed = true
	return added
}

// interruptibly is gather for one simulation. It reports false if the context ends first.
func interruptibly[T any](ctx context.Context, simulate func() T) (outcome T, done bool) {
	done = gather(ctx, 1, 1, time.Time{}, func(int) T { return simulate() }, func(_ int, got T) { outcome = got }) == 1
	return outcome, done
}

// inParallel asks before each piece of work whether it is over, given how many have been begun.
func inParallel(count, jobs int, over func(begun int64) bool, work func(int)) {
	var next atomic.Int64
	var workers sync.WaitGroup
	for range min(max(jobs, 1), count) {
		workers.Go(func() {
			for !over(next.Load()) {
				i := next.Add(1) - 1
				if i >= int64(count) {
					return
				}
				work(int(i))
			}
		})
	}
	workers.Wait()
}

func never(int64) bool { return false }

func (s *Scenario) runSeed(seed uint64) *reports.Run {
	return guarded(seed, func() *reports.Run { return s.trial(seed).run() })
}
