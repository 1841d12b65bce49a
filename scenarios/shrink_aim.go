package scenarios

import (
	"cmp"
	"slices"

	"github.com/warren/warren/model"
	"github.com/warren/warren/model/fault"
	"github.com/warren/warren/model/trap"
	"github.com/warren/warren/reports"
	"github.com/warren/warren/sim"
	"github.com/warren/warren/sim/history"
)

// passageLog watches a run, so that its faults can be written as (site, message, occurrence). Such a fault stays with
// its message when others are dropped and every time shifts.
type passageLog struct {
	wanted   func(trap.Passage) bool
	passages map[history.MessageID][]timedPassage
	pinned   []fault.Fault // those that were set off
}

func (k *shrinker) watch(t *trial, wanted func(trap.Passage) bool) *passageLog {
	log, plan := &passageLog{wanted: wanted, passages: map[history.MessageID][]timedPassage{}}, t.plan
	plan.Watcher = log
	k.spend(t.seed, func() *reports.Run { return &reports.Run{Steps: model.Run(&plan, t.seed).Steps} })
	return log
}

func (l *passageLog) Passed(at trap.Passage, now sim.Time) {
	if l.wanted(at) {
		l.passages[at.Message] = append(l.passages[at.Message], timedPassage{at, now})
	}
}

func (l *passageLog) Sprung(f *fault.Fault, at trap.Passage) {
	l.pinned = append(l.pinned, pin(*f, l.passages[at.Message]))
}

// pin ties a fault to the last of one message's passages.
func pin(f fault.Fault, passages []timedPassage) fault.Fault {
	if len(passages) == 0 {
		return f
	}
	last, count := passages[len(passages)-1], 0
	if f.At, f.Until, f.Message, f.Occurrence = 0, 0, last.Message, 0; f.Kind.Kind().Site == "" {
		f.Site = last.Site
	}
	for _, each := range passages {
		if each.Site == last.Site && f.Awaits(each.Passage) {
			count++
		}
	}
	if count > 1 {
		f.Occurrence = count
	}
	return f
}

// pinFaults also turns each firing of a failpoint into a fault of its own, and drops the faults that never happened.
func (k *shrinker) pinFaults() {
	plan := &k.best.plan
	var sites []trap.Site
	timed := slices.DeleteFunc(slices.Clone(plan.Faults), func(f fault.Fault) bool {
		sites = append(sites, f.Where())
		return f.Where() != ""
	})
	for _, point := range plan.Failpoints {
		sites = append(sites, point.Site)
	}
	if len(timed) == len(sites) {
		return
	}
	log, t := k.watch(k.best, func(at trap.Passage) bool { return slices.Contains(sites, at.Site) }), new(*k.best)
	t.plan.Failpoints = nil
	if k.try(t.withFaults(append(timed, log.pinned...))) {
		return
	}
	for i := len(plan.Failpoints) - 1; i >= 0; i-- {
		t := new(*k.best)
		t.plan.Failpoints = slices.Delete(slices.Clone(t.plan.Failpoints), i, i+1)
		k.try(t.withFaults(t.plan.Faults))
	}
}

// reaimFaults moves faults from a time, or from another message, to the witness's nearest sites. It reports whether any moved.
func (k *shrinker) reaimFaults() (moved bool) {
	const mostTries = 6
	for i := 0; i < len(k.best.plan.Faults) && k.best.messageCount() > 1 && !k.spent(); i++ {
		f, witness := k.best.plan.Faults[i], k.witness
		if f.Message == witness.Message || f.Message == witness.Other && f.Message != 0 || f.Site != "" && f.Message == 0 {
			continue
		}
		passages := k.watch(k.best, func(at trap.Passage) bool { return at.Message == witness.Message }).passages[witness.Message]
		var candidates []fault.Fault
		for _, j := range nearestFirst(passages, f.At) {
			if aimed, possible := k.best.scenario.aimedAt(f, passages[:j+1]); possible && len(candidates) < mostTries {
				candidates = append(candidates, aimed)
			}
		}
		moved = slices.ContainsFunc(candidates, func(aimed fault.Fault) bool {
			before, faults := *k, slices.Clone(k.best.plan.Faults)
			faults[i] = aimed
			if !k.spent() && k.try(k.best.withFaults(faults)) && (k.trySelection(k.around(0)) || k.trySelection(k.around(2))) {
				return true
			}
			k.best, k.witness, k.latest = before.best, before.witness, before.latest
			return false
		}) || moved
	}
	return moved
}

func nearestFirst(passages []timedPassage, at sim.Time) []int {
	order := make([]int, len(passages))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare((passages[a].at - at).Abs(), (passages[b].at - at).Abs()) })
	return order
}

// aimedAt reports false if no scenario file could tie the fault to the last of the passages.
func (s *Scenario) aimedAt(f fault.Fault, passages []timedPassage) (fault.Fault, bool) {
	last := passages[len(passages)-1].Passage
	if f.Where() != last.Site && (f.Kind.Kind().Site != "" || f.Target == "") {
		return f, false
	}
	if f.Message = 0; len(f.Aim.Clients) > 0 {
		isProducer := s.cast.Clients[f.Aim.Clients[0]].Group == history.NoGroup
		f.Aim.Bystander = last.Site.InBroker() || isProducer != (last.Site.Owner() == "producer")
	}
	return pin(f, passages), f.Awaits(last)
}
