package scenarios

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/warren/warren/reports"
)

// A search for a fix is bounded by what it simulates, never by time, so that it finds the same on any machine.
const (
	mostCandidates = 200
	searchSteps    = 100_000_000
	mostOwnSeeds   = 1000
	mostFreshSeeds = 1000
	freshSteps     = 20_000_000 // a scenario with long runs gets fewer fresh seeds
	firstBatch     = 4
)

// fixer tries changes of settings. Each that cures one cause and uncovers the next is added to, the most promising first.
type fixer struct {
	ctx       context.Context
	broken    *Scenario
	excused   []string // reasons for not passing that no setting is to blame for
	jobs      int
	seeds     []uint64 // those that some candidate failed on come first
	tried     map[string]bool
	stepsLeft int64
}

// candidate is a change of settings, and what came of it.
type candidate struct {
	sets     []string
	scenario *Scenario
	result   *reports.Result
	passes   bool
}

// findFix takes the result of a run from a first seed on.
func (s *Scenario) findFix(ctx context.Context, result *reports.Result, first, meanSteps uint64, jobs int) *reports.Fix {
	f := &fixer{ctx: ctx, broken: s, excused: s.undecided, jobs: jobs, tried: map[string]bool{}, stepsLeft: searchSteps}
	fix := &reports.Fix{Sets: []string{}, FreshSeeds: int(min(mostFreshSeeds, max(2, freshSteps/max(1, meanSteps))))}
	for i := range min(result.Seeds, mostOwnSeeds) {
		f.seeds = append(f.seeds, first+uint64(i))
	}
	f.putFirst(result)
	fix.Seeds = len(f.seeds)
	for i := range fix.FreshSeeds {
		f.seeds = append(f.seeds, first+uint64(result.Seeds+i))
	}
	found := f.search(&candidate{scenario: s, result: result})
	if found != nil {
		found = f.pare(found)
	}
	if fix.Candidates, fix.Interrupted = len(f.tried), found == nil && ctx.Err() != nil; found == nil {
		fix.Seeds, fix.FreshSeeds = 0, 0
		return fix
	}
	fix.Sets, fix.Before, fix.After = found.sets, s.cost(result), found.scenario.cost(found.result)
	return fix
}

func (f *fixer) putFirst(failed *reports.Result) {
	var seeds []uint64
	for turn := range mostOwnSeeds {
		for _, v := range failed.Violations {
			if turn < len(v.Seeds) && len(seeds) < mostOwnSeeds {
				seeds = append(seeds, v.Seeds[turn])
			}
		}
	}
	seen := map[uint64]bool{}
	f.seeds = slices.DeleteFunc(append(seeds, f.seeds...), func(seed uint64) (again bool) {
		again, seen[seed] = seen[seed], true
		return again
	})
}

func (f *fixer) spent() bool {
	return len(f.tried) >= mostCandidates || f.stepsLeft <= 0 || f.ctx.Err() != nil
}

func (f *fixer) search(root *candidate) *candidate {
	for open := []*candidate{root}; len(open) > 0 && !f.spent(); {
		parent := open[0]
		open = open[1:]
		proposals := parent.scenario.proposals(parent.result)
		slices.SortStableFunc(proposals, func(a, b []string) int { return len(a) - len(b) })
		for _, more := range proposals {
			switch c := f.try(slices.Concat(parent.sets, more)); {
			case c == nil:
			case c.passes:
				return c
			case len(c.result.Violations) > 0:
				open = append(open, c)
			}
		}
		slices.SortStableFunc(open, func(a, b *candidate) int { return cmp.Compare(a.distance(), b.distance()) })
	}
	return nil
}

// distance guesses how far a candidate is from a small fix.
func (c *candidate) distance() int {
	kinds := map[string]bool{}
	for _, v := range c.result.Violations {
		kinds[string(v.Property)+v.Cause] = true
	}
	return 3*len(kinds) + len(c.sets)
}

// pare drops each setting that the fix passes without.
func (f *fixer) pare(fix *candidate) *candidate {
	for i := 0; i < len(fix.sets) && len(fix.sets) > 1; i++ {
		if c := f.try(slices.Delete(slices.Clone(fix.sets), i, i+1)); c != nil && c.passes {
			fix, i = c, -1
		}
	}
	return fix
}

// try runs ever larger batches of seeds until one fails. It returns nil for what has been tried, or cannot be.
func (f *fixer) try(sets []string) *candidate {
	key := strings.Join(slices.Sorted(slices.Values(sets)), "\n")
	if f.tried[key] || f.spent() {
		return nil
	}
	changed, err := f.broken.with(sets)
	if err != nil || changed.unrunnable {
		return nil
	}
	f.tried[key] = true
	c, tally := &candidate{sets: sets, scenario: changed}, reports.NewTally(&changed.cast)
	for rest, batch := f.seeds, firstBatch; len(rest) > 0 && !tally.Troubled(); batch *= 4 {
		count := min(batch, len(rest))
		if changed.addSeeds(f.ctx, tally, count, f.jobs, func(i int) uint64 { return rest[i] }) < count {
			return nil
		}
		rest = rest[count:]
	}
	f.stepsLeft -= int64(tally.MeanSteps()) * int64(tally.Judged())
	c.result = tally.Result(changed.brief(tally))
	c.passes = len(c.result.Violations) == 0 &&
		!slices.ContainsFunc(c.result.Undecided, func(reason string) bool { return !slices.Contains(f.excused, reason) })
	f.putFirst(c.result)
	return c
}
