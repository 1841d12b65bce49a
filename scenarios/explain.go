package scenarios

import (
	"bufio"
	"context"
	"errors"
	"fmt"

	"github.com/warren/warren/reports"
)

// explain gives each violation the story of its first seed, shrunk if that is wanted, and a repro file.
func (s *Scenario) explain(ctx context.Context, result *reports.Result, options Options, wanted func(*reports.Violation) bool, bugs *bugLog) error {
	// Those that are not shrunk share a run with the others of their seed.
	var groups [][]*reports.Violation
	bySeed := map[uint64]int{}
	shrinks := func(v *reports.Violation) bool { return options.Shrink && wanted(v) }
	for _, v := range result.Violations {
		i, shared := bySeed[v.Seeds[0]]
		if !shared || shrinks(v) {
			i, groups = len(groups), append(groups, nil)
		}
		if groups[i] = append(groups[i], v); !shrinks(v) {
			bySeed[v.Seeds[0]] = i
		}
	}
	problems := make([]error, len(groups))
	inParallel(len(groups), options.Jobs, never, func(i int) {
		first := groups[i][0]
		bugs.guard("telling the story of", first.Seeds[0], func() {
			t := s.trial(first.Seeds[0])
			if shrinks(first) && ctx.Err() == nil {
				bugs.guard("shrinking", t.seed, func() { t = t.shrink(ctx, first, shrinkBudget(len(groups)), bugs) })
			}
			problems[i] = t.tell(groups[i], options.Out)
		})
	})
	return errors.Join(problems...)
}

// tell runs the trial again, this time keeping the events of the violations' witnesses.
func (t *trial) tell(violations []*reports.Violation, out string) error {
	narrator := reports.NewNarrator(&t.cast, violations, t.scenario.repro != nil || violations[0].Shrunk != nil)
	run := t.run(narrator)
	if narrator.Tell(); out == "" {
		return nil
	}
	return each(violations, func(v **reports.Violation) error { return t.writeRepro(*v, run, out) })
}

// Trace runs one seed, and writes events in words: all of them, or one message's and the faults'.
func (s *Scenario) Trace(ctx context.Context, seed uint64, follow string, to *bufio.Writer) error {
	message, err := parseMessage(plain(follow))
	if follow != "" && (err != nil || int64(message) > int64(s.cast.Messages)) {
		return fmt.Errorf("--follow takes one of the scenario's messages, m1 to m%d, not %q", s.cast.Messages, follow)
	}
	if s.unrunnable {
		return nil
	}
	bug, done := interruptibly(ctx, func() string {
		return bugIn(func() {
			t := s.trial(seed)
			t.run(reports.NewTracer(&t.cast, message, to))
		})
	})
	if !done {
		return ErrInterrupted
	}
	if bug != "" {
		_, _ = fmt.Fprintf(to, "The trace ends here, as seed %d %v (%s).\n", seed, ErrBug, reports.Printable(bug)) // Flush reports it
	}
	return nil
}
