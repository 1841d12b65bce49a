package scenarios

import (
	"context"
	"slices"

	"github.com/warren/warren/checkers"
	"github.com/warren/warren/model/app"
	"github.com/warren/warren/model/fault"
	"github.com/warren/warren/reports"
	"github.com/warren/warren/sim/history"
)

// A budget is counted in runs, never in time, so that the result is the same on any machine.
const (
	shrinkRuns  = 600
	stepsPerRun = 4000 // a longer run counts as several
	// fewFaults is as many as are each tried without, whatever is left of the budget.
	fewFaults = 16
)

// shrinkBudget shares out a fixed sum once a scenario has a great many failures.
func shrinkBudget(failures int) int { return max(shrinkRuns/20, shrinkRuns*16/max(16, failures)) }

// shrinker looks for the smallest trial that breaks one property, at one queue, for one cause.
type shrinker struct {
	ctx           context.Context
	bugs          *bugLog
	best          *trial
	witness       checkers.Violation // in best
	runs          int                // left
	first, latest *strikes           // of the trial as it was, and of best
	pared         *trial             // has no fault to spare
}

// shrink also makes the violation tell of the trial that it returns.
func (t *trial) shrink(ctx context.Context, v *reports.Violation, budget int, bugs *bugLog) *trial {
	k := &shrinker{ctx: ctx, bugs: bugs, best: t, witness: v.Witness(), runs: budget}
	if takesDown := func(f fault.Fault) bool { return f.Kind.Kind().TakesDown }; len(t.plan.Failpoints) > 0 || slices.ContainsFunc(t.plan.Faults, takesDown) {
		k.try(t)
		k.first = k.latest
	}
	k.pinFaults()
	k.dropFaults()
	k.calmConditions()
	if k.keepNeighbours(); k.reaimFaults() {
		k.keepNeighbours()
	}
	k.squeeze()
	for before := 0; before != k.best.messageCount() && !k.spent(); {
		before = k.best.messageCount()
		thinOut(k.selected(), k.spent, k.trySelection)
		k.keepNeighbours()
	}
	k.calmConditions()
	k.dropFaults()
	v.Retell(&k.best.cast, k.witness, reports.Size{Faults: len(k.best.plan.Faults) + len(k.best.plan.Failpoints), Messages: k.best.messageCount()})
	return k.best
}

func (t *trial) messageCount() int {
	return t.plan.Only.Count(app.Span{First: 1, Last: history.MessageID(t.scenario.cast.Messages)})
}

func (k *shrinker) spent() bool { return k.runs <= 0 || k.ctx.Err() != nil }

// spend makes a run and charges it to the budget.
func (k *shrinker) spend(seed uint64, makeRun func() *reports.Run) *reports.Run {
	run := guarded(seed, makeRun)
	k.bugs.add("shrinking", seed, run.Bug)
	k.runs -= 1 + int(run.Steps/stepsPerRun)
	return run
}

// try takes a trial for the best if it fails alike.
func (k *shrinker) try(t *trial) bool {
	struck := &strikes{cast: &t.cast, leastRest: rejoinTime}
	run := k.spend(t.seed, func() *reports.Run { return t.run(struck) })
	i := slices.IndexFunc(run.Violations, func(v checkers.Violation) bool {
		return v.Property == k.witness.Property && v.Queue == k.witness.Queue && v.Cause == k.witness.Cause
	})
	if i < 0 || k.first != nil && struck.isHarsherThan(k.first) {
		return false
	}
	k.best, k.witness, k.latest = t, run.Violations[i], struck
	return true
}

func (k *shrinker) calmConditions() {
	usual, t := &k.best.scenario.plan, new(*k.best)
	t.plan.Network, t.plan.Broker.Disk = usual.Network, usual.Broker.Disk
	if (t.plan.Network != k.best.plan.Network || t.plan.Broker.Disk != k.best.plan.Broker.Disk) && !k.spent() {
		k.try(t)
	}
}

func (k *shrinker) dropFaults() {
	if k.best == k.pared {
		return
	}
	fails := func(faults []fault.Fault) bool { return k.try(k.best.withFaults(faults)) }
	if len(k.best.plan.Faults) > fewFaults {
		thinOut(k.best.plan.Faults, k.spent, fails)
	}
	for i := 0; i < len(k.best.plan.Faults) && len(k.best.plan.Faults) <= fewFaults && k.ctx.Err() == nil; i++ {
		if fails(slices.Delete(slices.Clone(k.best.plan.Faults), i, i+1)) {
			i = -1 // one that was needed may no longer be
		}
	}
	k.pared = k.best
}

// thinOut is delta debugging: it offers the items without each of ever smaller parts, and goes on with what is accepted.
func thinOut[T any](items []T, stop func() bool, accepts func([]T) bool) {
	for size := (len(items) + 1) / 2; size > 0; size /= 2 {
		for end := len(items); end > 0 && !stop(); end -= size {
			if rest := slices.Delete(slices.Clone(items), max(0, end-size), end); accepts(rest) {
				items = rest
			}
		}
	}
}

// keepNeighbours tries what most failures need: the messages that are named, then ever more of those around them.
func (k *shrinker) keepNeighbours() {
	for reach := 0; reach < k.best.messageCount() && reach <= 256 && !k.spent() && !k.trySelection(k.around(reach)); {
		reach = max(1, 4*reach)
	}
}

func (k *shrinker) selected() []history.MessageID {
	spans := k.best.plan.Only
	if spans == nil {
		spans = app.Selection{{First: 1, Last: history.MessageID(k.best.scenario.cast.Messages)}}
	}
	var all []history.MessageID
	for _, span := range spans {
		for id := span.First; id <= span.Last; id++ {
			all = append(all, id)
		}
	}
	return all
}

func (k *shrinker) around(reach int) (kept []history.MessageID) {
	all, named := k.selected(), []history.MessageID{k.witness.Message, k.witness.Other}
	for _, f := range k.best.plan.Faults {
		named = append(named, f.Message)
	}
	for _, id := range named {
		if i, found := slices.BinarySearch(all, id); found {
			kept = append(kept, all[max(0, i-reach):min(len(all), i+reach+1)]...)
		}
	}
	slices.Sort(kept)
	return slices.Compact(kept)
}

func (k *shrinker) trySelection(messages []history.MessageID) bool {
	return len(messages) > 0 && len(messages) < k.best.messageCount() && k.try(k.best.withMessages(messages))
}

func (t *trial) withMessages(messages []history.MessageID) *trial {
	t = new(*t)
	t.plan.Only, t.cast.Messages = nil, int(messages[len(messages)-1])
	for _, id := range messages {
		if last := len(t.plan.Only) - 1; last >= 0 && t.plan.Only[last].Last == id-1 {
			t.plan.Only[last].Last = id
		} else {
			t.plan.Only = append(t.plan.Only, app.Span{First: id, Last: id})
		}
	}
	return t
}
