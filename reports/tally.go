package reports

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/warren/warren/checkers"
	"github.com/warren/warren/sim/history"
)

// Run is what one seed came to.
type Run struct {
	Seed       uint64
	Bug        string // what Warren itself panicked with; then nothing below is set
	Digest     uint64
	CutShort   string // why it did not get to its end
	Violations []checkers.Violation
	Allowed    []checkers.Violation
	Counts     checkers.Counts
	Succeeded  []int64 // by ClientID
	Meter      *Meter
}

// Tally adds up runs. What it comes to does not depend on their order.
type Tally struct {
	cast       *history.Cast
	judged     int
	digest     uint64
	counts     checkers.Counts
	succeeded  []int64
	impacts    map[int]Impact
	changes    map[history.Cause]int
	queues     []queueMeasures
	violations map[violationKey]*Violation
	allowed    map[violationKey]*Violation
	crashed    int
	unfinished map[string]*seedCount // by reason
}

type seedCount struct {
	seeds int
	first uint64
}

type violationKey struct {
	property checkers.Property
	queue    history.QueueID
	cause    history.Cause
}

// NewTally returns an empty tally for runs with that cast.
func NewTally(cast *history.Cast) *Tally {
	return &Tally{
		cast: cast, succeeded: make([]int64, len(cast.Clients)), impacts: map[int]Impact{}, changes: map[history.Cause]int{},
		queues: make([]queueMeasures, len(cast.Queues)), unfinished: map[string]*seedCount{},
		violations: map[violationKey]*Violation{}, allowed: map[violationKey]*Violation{},
	}
}

// Add counts a run.
func (t *Tally) Add(run *Run) {
	if run.Bug != "" {
		t.crashed++
		t.addUnfinished(run.Seed, "met a bug in Warren ("+run.Bug+")")
		return
	}
	t.judged++
	t.digest += run.share()
	t.counts.Add(run.Counts)
	for client, count := range run.Succeeded {
		t.succeeded[client] += count
	}
	for i, impact := range run.Meter.impacts {
		t.impacts[i] = max(t.impacts[i], impact)
	}
	for cause := range run.Meter.changes {
		t.changes[cause]++
	}
	for id := range t.queues {
		t.queues[id].merge(run.Meter, id)
	}
	if run.CutShort != "" {
		t.addUnfinished(run.Seed, run.CutShort)
	}
	addViolations(t.violations, run, run.Violations)
	addViolations(t.allowed, run, run.Allowed)
}

func (t *Tally) addUnfinished(seed uint64, reason string) {
	if t.unfinished[reason] == nil {
		t.unfinished[reason] = &seedCount{first: seed}
	}
	c := t.unfinished[reason]
	c.seeds, c.first = c.seeds+1, min(c.first, seed)
}

// share is the run's part of a digest of many seeds, which is the sum of their parts.
func (r *Run) share() uint64 {
	hash := sha256.Sum256(binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(nil, r.Seed), r.Digest))
	return binary.BigEndian.Uint64(hash[:])
}

func digestText(digest uint64) string { return fmt.Sprintf("%016x", digest) }

// addViolations keeps each violation's lowest seed first, with that seed's witness.
func addViolations(into map[violationKey]*Violation, run *Run, found []checkers.Violation) {
	for _, witness := range found {
		key := violationKey{witness.Property, witness.Queue, witness.Cause}
		if into[key] == nil {
			into[key] = &Violation{}
		}
		v := into[key]
		v.Count += witness.Count
		v.Seeds = append(v.Seeds, run.Seed)
		if last := len(v.Seeds) - 1; run.Seed <= v.Seeds[0] {
			v.Seeds[0], v.Seeds[last] = v.Seeds[last], v.Seeds[0]
			v.witness, v.digest = witness, digestText(run.share())
		}
	}
}

// Judged returns how many runs the checkers have seen.
func (t *Tally) Judged() int { return t.judged }

// Succeeded returns how many of a producer's messages were owed, in all runs.
func (t *Tally) Succeeded(producer history.ClientID) int64 { return t.succeeded[producer] }

// Impact returns the most that a fault which every seed has mattered in any of them.
func (t *Tally) Impact(fault int) Impact { return t.impacts[fault] }

// SeedsWith returns in how many runs some node did a thing, such as raise an alarm.
func (t *Tally) SeedsWith(change history.Cause) int { return t.changes[change] }

// Brief is what a result needs to know from its scenario.
type Brief struct {
	Name      string
	Seeds     int // how many were asked for
	Expect    []checkers.Property
	Notes     []string
	Undecided []string // reasons why it cannot pass
	Command   []string // replays a seed, given --seed
}

// Result closes the tally.
func (t *Tally) Result(brief Brief) *Result {
	r := &Result{
		Name: brief.Name, Verdict: Pass, Seeds: t.judged + t.crashed, Digest: digestText(t.digest),
		Violations: t.list(t.violations), Allowed: t.list(t.allowed), Messages: t.counts, Queues: map[string]QueueFigures{},
		Expected: brief.Expect, Notes: brief.Notes, command: brief.Command,
	}
	for id, q := range t.queues {
		consumed := slices.ContainsFunc(t.cast.Groups, func(g history.Group) bool { return int(g.Queue) == id })
		if q.peak > 0 || consumed {
			r.Queues[t.cast.Queues[id]] = QueueFigures{q.peak, milliseconds(q.latency.mean()), milliseconds(q.latency.percentile(99))}
		}
	}
	r.Undecided = t.whyUnfinished(brief.Seeds - r.Seeds)
	r.unfinished = len(r.Undecided) > 0
	switch r.Undecided = append(r.Undecided, brief.Undecided...); {
	case len(r.Violations) > 0:
		r.Verdict = Fail
	case len(r.Undecided) > 0:
		r.Verdict = Unknown
	}
	r.AsExpected = r.Outcome() == AsExpected
	return r
}

func milliseconds(d time.Duration) float64 { return float64(d.Microseconds()) / 1000 }

func (t *Tally) whyUnfinished(notRun int) []string {
	var reasons []string
	for _, reason := range slices.Sorted(maps.Keys(t.unfinished)) {
		c := t.unfinished[reason]
		reasons = append(reasons, fmt.Sprintf("%s %s; the first is seed %d", count(c.seeds, "seed"), reason, c.first))
	}
	if notRun > 0 {
		reasons = append(reasons, fmt.Sprintf("interrupted with %s left", count(notRun, "seed")))
	}
	return reasons
}

func (t *Tally) list(found map[violationKey]*Violation) []*Violation {
	list := []*Violation{}
	for key, v := range found {
		slices.Sort(v.Seeds)
		v.Property, v.Queue, v.Cause = key.property, t.cast.Queues[key.queue], key.cause.String()
		v.Message, v.Summary = v.witness.Message.String(), summarise(t.cast, &v.witness)
		list = append(list, v)
	}
	rank := func(v *Violation) int { return slices.Index(checkers.Properties(), v.Property) }
	slices.SortFunc(list, func(a, b *Violation) int {
		return cmp.Or(rank(a)-rank(b), cmp.Compare(a.Queue, b.Queue), cmp.Compare(a.Cause, b.Cause), cmp.Compare(a.witness.Queue, b.witness.Queue))
	})
	return list
}
