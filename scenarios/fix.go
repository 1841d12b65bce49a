package scenarios

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/warren/warren/reports"
)

// A search for a fix is bounded by what it simulates, never by time, so that it finds the same on any machine.
const (
	mostCandidates = 200
	searchSteps    = 40_000_000
	mostOwnSeeds   = 1000
	mostFreshSeeds = 1000
	freshSteps     = 20_000_000 // a scenario with long runs gets fewer fresh seeds
	firstBatch     = 4
)

// fixer tries changes of settings. Each that cures one cause and uncovers the next is added to, the most promising first.
type fixer struct {
	ctx       context.Context
	bugs      *bugLog
	broken    *Scenario
	before    *reports.Tally
	result    *reports.Result
	options   Options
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
	wasteful bool // it passes by failing or parking much of the work
}

func (s *Scenario) findFix(ctx context.Context, result *reports.Result, tally *reports.Tally, seeds seedRange, options Options, bugs *bugLog) *reports.Fix {
	f := &fixer{ctx: ctx, bugs: bugs, broken: s, before: tally, result: result, options: options, tried: map[string]bool{}, stepsLeft: searchSteps}
	fix := &reports.Fix{Sets: []string{}, FreshSeeds: int(min(mostFreshSeeds, max(2, freshSteps/max(1, tally.MeanSteps()))))}
	for i := range min(result.Seeds, mostOwnSeeds) {
		f.seeds = append(f.seeds, seeds.at(i))
	}
	f.putFirst(result)
	fix.Seeds = len(f.seeds)
	for i := range fix.FreshSeeds {
		f.seeds = append(f.seeds, seeds.first+uint64(seeds.total+i))
	}
	found := f.search(&candidate{scenario: s, result: result})
	if found != nil {
		found = f.pare(found)
	}
	if fix.Candidates, fix.Interrupted = len(f.tried), found == nil && ctx.Err() != nil; found == nil {
		fix.Seeds, fix.FreshSeeds = 0, 0
		return fix
	}
	fix.Sets, fix.Before, fix.After = found.sets, s.cost(result, bugs), found.scenario.cost(found.result, bugs)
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

// search settles for a wasteful fix only if it finds no other.
func (f *fixer) search(root *candidate) (wasteful *candidate) {
	for open := []*candidate{root}; len(open) > 0 && !f.spent(); {
		parent := open[0]
		open = open[1:]
		proposals := parent.scenario.proposals(parent.result)
		if parent.wasteful {
			proposals = parent.scenario.proposalsOf(againstWaste, f.result.Violations)
		}
		slices.SortStableFunc(proposals, func(a, b []string) int { return len(a) - len(b) })
		for _, more := range proposals {
			switch c := f.try(slices.Concat(parent.sets, more)); {
			case c == nil:
			case c.passes && !c.wasteful:
				return c
			case c.wasteful:
				if open = append(open, c); wasteful == nil && c.result.Messages.Applied > 0 {
					wasteful = c
				}
			case len(c.result.Violations) > 0:
				open = append(open, c)
			}
		}
		slices.SortStableFunc(open, func(a, b *candidate) int { return cmp.Compare(a.distance(), b.distance()) })
	}
	return wasteful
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
		if c := f.try(slices.Delete(slices.Clone(fix.sets), i, i+1)); c != nil && c.passes && (fix.wasteful || !c.wasteful) {
			fix, i = c, -1
		}
	}
	return fix
}

// try returns nil for what has been tried, or cannot be.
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
	return f.judge(sets, changed)
}

// judge runs ever larger batches of seeds until one fails. It returns nil if it is interrupted.
func (f *fixer) judge(sets []string, changed *Scenario) *candidate {
	c, tally := &candidate{sets: sets, scenario: changed}, reports.NewTally()
	for rest, batch := f.seeds, firstBatch; len(rest) > 0 && !tally.Troubled(); batch *= 4 {
		count := min(batch, len(rest))
		seeds := slices.Clone(rest[:count]) // an interrupted run may outlive this call
		if gather(f.ctx, count, f.options.Jobs, time.Time{}, func(i int) *reports.Run { return changed.runSeed(seeds[i]) }, func(_ int, run *reports.Run) {
			tally.Add(run)
			f.bugs.add("trying "+strings.Join(sets, " and ")+" on", run.Seed, run.Bug)
			f.options.Progress.Step()
		}) < count {
			return nil
		}
		rest = rest[count:]
	}
	f.stepsLeft -= int64(tally.Steps)
	brief := changed.brief(tally, changed.FirstSeed())
	c.result = tally.Result(brief, nil)
	f.putFirst(c.result)
	blamed := func(reason string) bool { return !slices.Contains(f.broken.undecided, reason) }
	dodged := func(asked string) bool {
		return tally.Effects[asked].Impact == reports.NeverStruck && f.before.Effects[asked].Impact != reports.NeverStruck
	}
	c.passes = len(c.result.Violations) == 0 && !slices.ContainsFunc(c.result.Undecided, blamed) && !slices.ContainsFunc(brief.Faults, dodged)
	c.wasteful = c.passes && len(changed.plan.Consumers) > 0 && waste(c.result) > max(0.25, 1.5*waste(f.result))
	return c
}

// waste returns the share of the messages that were reported as failed, or left unhandled.
func waste(r *reports.Result) float64 {
	return float64(r.Messages.Failed+r.Messages.Parked) / float64(max(1, r.Messages.Failed+r.Messages.Parked+r.Messages.Applied+r.Messages.Lost))
}
