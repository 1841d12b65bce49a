package scenarios

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/warren/warren/reports"
)

// MaxSeeds is the most seeds that one scenario can be run with at a time.
const MaxSeeds = 1_000_000_000

// Options say how to run a scenario. The zero value runs the scenario's own seeds, one at a time.
type Options struct {
	Seeds int     // run seeds 1 to this
	Seed  *uint64 // run only this one
	Jobs  int
	Out   string // the folder for repro files; none are written if it is empty
}

// FirstSeed returns the seed that a repro file names, or else 1.
func (s *Scenario) FirstSeed() uint64 { return *cmp.Or(s.seed, new(uint64(1))) }

// Run simulates the seeds, and tells the story of the first failure of each kind. If the context ends
// first, the result is of the seeds finished by then. An error means that a repro could not be written.
func (s *Scenario) Run(ctx context.Context, options Options) (*reports.Result, error) {
	first, count := uint64(1), cmp.Or(options.Seeds, s.seeds)
	if options.Seed != nil || options.Seeds == 0 && s.seed != nil {
		first, count = *cmp.Or(options.Seed, s.seed), 1
	}
	if s.unrunnable {
		count = 0
	}
	tally := reports.NewTally(&s.cast)
	var adding sync.Mutex
	var next atomic.Int64
	var jobs sync.WaitGroup
	for range min(max(options.Jobs, 1), count) {
		jobs.Go(func() {
			for i := next.Add(1) - 1; i < int64(count) && ctx.Err() == nil; i = next.Add(1) - 1 {
				run := s.runSeed(first + uint64(i))
				adding.Lock()
				tally.Add(run)
				adding.Unlock()
			}
		})
	}
	jobs.Wait()

	result := tally.Result(reports.Brief{
		Name: s.Name, Seeds: count, Expect: s.expect, Notes: append(s.faultNotes(tally), s.notes...),
		Undecided: append(s.untested(tally), s.undecided...), Command: s.replayCommand(),
	})
	return result, s.explain(result, options.Out)
}

// runSeed turns a panic into a result, so that a bug in Warren costs only that seed.
func (s *Scenario) runSeed(seed uint64) (run *reports.Run) {
	defer func() {
		if problem := recover(); problem != nil {
			run = &reports.Run{Seed: seed, Bug: fmt.Sprint(problem)}
		}
	}()
	t := s.trial(seed)
	return t.run(reports.NewMeter(&t.cast))
}

func (s *Scenario) replayCommand() []string {
	command := []string{"warren", "replay", s.argument}
	for _, set := range s.sets {
		command = append(command, "--set", set)
	}
	return command
}

// explain runs each first failing seed again, this time keeping the events of its witnesses.
func (s *Scenario) explain(result *reports.Result, out string) error {
	bySeed := map[uint64][]*reports.Violation{}
	for _, v := range result.Violations {
		bySeed[v.Seeds[0]] = append(bySeed[v.Seeds[0]], v)
	}
	for _, v := range result.Violations {
		t := s.trial(v.Seeds[0])
		if failures := bySeed[t.seed]; failures[0] == v {
			narrator := reports.NewNarrator(&t.cast, failures)
			t.run(reports.NewMeter(&t.cast), narrator)
			narrator.Tell()
		}
		if out != "" {
			if err := t.writeRepro(v, out); err != nil {
				return err
			}
		}
	}
	return nil
}
