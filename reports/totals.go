package reports

import (
	"fmt"
	"maps"
	"slices"

	"github.com/warren/warren/checkers"
	"github.com/warren/warren/reports/phrase"
	"github.com/warren/warren/sim/history"
)

// Totals is what runs add up to, whatever their order and however they were split. All of it is integers.
type Totals struct {
	Judged     int                       `json:"judged"`
	Crashed    int                       `json:"crashed"`
	Digest     uint64                    `json:"digest,string"`
	Steps      uint64                    `json:"steps"`
	Counts     checkers.Counts           `json:"counts"`
	Succeeded  map[string]int64          `json:"succeeded"` // by producer
	Effects    map[string]Effect         `json:"effects"`   // by request
	FaultsMet  int                       `json:"faults_met"`
	Situations map[string]int64          `json:"situations"`
	Splits     int                       `json:"splits"` // seeds in which a side of one was restarted
	Alarms     int                       `json:"alarms"`
	Queues     map[string]*queueMeasures `json:"queues"`
	Unfinished map[string]seedCount      `json:"unfinished"` // by reason
}

type seedCount struct {
	Seeds int    `json:"seeds"`
	First uint64 `json:"first"`
}

func newTotals() Totals {
	return Totals{
		Succeeded: map[string]int64{}, Effects: map[string]Effect{}, Situations: map[string]int64{},
		Queues: map[string]*queueMeasures{}, Unfinished: map[string]seedCount{},
	}
}

func (r *Run) totals() *Totals {
	t := newTotals()
	if r.Bug != "" {
		t.Crashed, t.Unfinished["met a bug in Warren ("+r.Bug+")"] = 1, seedCount{1, r.Seed}
		return &t
	}
	m := r.Meter
	t.Judged, t.Digest, t.Steps, t.Counts, t.FaultsMet = 1, r.share(), r.Steps, r.Counts, m.FaultsMet()
	if r.CutShort != "" {
		t.Unfinished[r.CutShort] = seedCount{1, r.Seed}
	}
	for client, count := range r.Succeeded {
		if count > 0 {
			t.Succeeded[m.cast.Clients[client].Name] = count
		}
	}
	for i, effect := range m.impacts.effects {
		asked := m.cast.Faults[i].Asked
		t.Effects[asked] = Effect{max(t.Effects[asked].Impact, effect.Impact), t.Effects[asked].MostStrikes + effect.MostStrikes}
	}
	for i, count := range m.coverage.counts {
		if count > 0 && situation(i) != noSituation {
			t.Situations[situations[i].name] = count
		}
	}
	t.Splits, t.Alarms = m.changes[history.PartitionLoser], m.changes[history.AlarmRaised]
	measure := func(id history.QueueID) {
		t.Queues[m.cast.Queues[id]] = &queueMeasures{m.gauges[id].Peak(), m.latencies[id]}
	}
	for id := range m.gauges {
		if m.gauges[id].Peak() > 0 {
			measure(history.QueueID(id))
		}
	}
	for _, g := range m.cast.Groups {
		measure(g.Queue)
	}
	return &t
}

func (t *Totals) add(other *Totals) {
	t.Judged, t.Crashed, t.Digest, t.Steps = t.Judged+other.Judged, t.Crashed+other.Crashed, t.Digest+other.Digest, t.Steps+other.Steps
	t.FaultsMet, t.Splits, t.Alarms = max(t.FaultsMet, other.FaultsMet), t.Splits+other.Splits, t.Alarms+other.Alarms
	t.Counts.Add(other.Counts)
	for name, count := range other.Succeeded {
		t.Succeeded[name] += count
	}
	for name, count := range other.Situations {
		t.Situations[name] += count
	}
	for asked, effect := range other.Effects {
		t.Effects[asked] = Effect{max(t.Effects[asked].Impact, effect.Impact), max(t.Effects[asked].MostStrikes, effect.MostStrikes)}
	}
	for reason, c := range other.Unfinished {
		if known, seen := t.Unfinished[reason]; seen {
			c = seedCount{known.Seeds + c.Seeds, min(known.First, c.First)}
		}
		t.Unfinished[reason] = c
	}
	for name, q := range other.Queues {
		if t.Queues[name] == nil {
			t.Queues[name] = &queueMeasures{}
		}
		if q != nil {
			t.Queues[name].Peak = max(t.Queues[name].Peak, q.Peak)
			t.Queues[name].Latency.merge(&q.Latency)
		}
	}
}

// MeanSteps returns what a run has cost.
func (t *Totals) MeanSteps() uint64 { return t.Steps / uint64(max(1, t.Judged)) }

// DigestText returns the digest of all the runs.
func (t *Totals) DigestText() string { return digestText(t.Digest) }

func (t *Totals) whyUnfinished(recorded bool) []string {
	var reasons []string
	for _, reason := range slices.Sorted(maps.Keys(t.Unfinished)) {
		c := t.Unfinished[reason]
		reasons = append(reasons, phrase.Either(recorded, "the run "+reason, fmt.Sprintf("%s %s; the first is seed %d", count(c.Seeds, "seed"), reason, c.First)))
	}
	return reasons
}

// result takes the violations in any order. A shard leaves to the merge whatever other seeds could change.
func (t *Totals) result(brief *Brief, violations, allowed []*Violation, isShard bool) *Result {
	r := &Result{
		Name: brief.Name, Verdict: Pass, Seeds: t.Judged + t.Crashed, Digest: t.DigestText(), Violations: inOrder(violations), Allowed: inOrder(allowed),
		Messages: t.Counts, Queues: map[string]QueueFigures{}, Situations: t.Situations, Checked: brief.Checked, Expected: brief.Expect,
		Notes: brief.Notes, Undecided: t.whyUnfinished(brief.Recorded), command: brief.Command, replay: brief.Replay, recorded: brief.Recorded,
		cutShort: len(t.Unfinished), partial: isShard,
	}
	for name, q := range t.Queues {
		r.Queues[name] = QueueFigures{q.Peak, milliseconds(q.Latency.mean()), milliseconds(q.Latency.percentile(99))}
	}
	if brief.Interrupted {
		r.Undecided = append(r.Undecided, "interrupted"+phrase.When(brief.SeedsLeft > 0, " with "+count(brief.SeedsLeft, "seed")+" left"))
	}
	if r.unfinished = len(r.Undecided) > 0; !isShard && t.Judged > 0 {
		r.Notes, r.Undecided = append(brief.faultNotes(t), r.Notes...), append(r.Undecided, brief.untested(t)...)
	}
	switch r.Undecided = append(r.Undecided, brief.Undecided...); {
	case len(r.Violations) > 0:
		r.Verdict = Fail
	case len(r.Undecided) > 0:
		r.Verdict = Unknown
	}
	r.AsExpected = r.Outcome() == AsExpected
	return r
}
