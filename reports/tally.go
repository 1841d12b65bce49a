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
	Steps      uint64 // what it cost, in events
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
	firstSeed  uint64
	digest     uint64
	counts     checkers.Counts
	succeeded  []int64
	effects    map[string]Effect // by request
	faultsMet  int
	situations [situationCount]int64
	steps      uint64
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
		cast: cast, succeeded: make([]int64, len(cast.Clients)), effects: map[string]Effect{}, changes: map[history.Cause]int{},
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
	if t.judged++; t.judged == 1 || run.Seed < t.firstSeed {
		t.firstSeed = run.Seed
	}
	t.digest += run.share()
	t.counts.Add(run.Counts)
	for client, count := range run.Succeeded {
		t.succeeded[client] += count
	}
	t.addCoverage(run.Meter)
	t.steps += run.Steps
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

func (t *Tally) addCoverage(m *Meter) {
	strikes := map[string]int{}
	for i, effect := range m.impacts.effects {
		asked := m.cast.Faults[i].Asked
		strikes[asked] += effect.MostStrikes
		t.effects[asked] = Effect{max(t.effects[asked].Impact, effect.Impact), max(t.effects[asked].MostStrikes, strikes[asked])}
	}
	t.faultsMet = max(t.faultsMet, m.FaultsMet())
	for i, count := range m.coverage.counts {
		t.situations[i] += count
	}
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

// DigestText returns the digest of a result of this run alone.
func (r *Run) DigestText() string { return digestText(r.share()) }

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
			v.witness, v.digest = witness, run.DigestText()
		}
	}
}

// Judged returns how many runs the checkers have seen.
func (t *Tally) Judged() int { return t.judged }

// Succeeded returns how many of a producer's messages were owed, in all runs.
func (t *Tally) Succeeded(producer history.ClientID) int64 { return t.succeeded[producer] }

// Effect returns the most that a request for faults came to in any run.
func (t *Tally) Effect(asked string) Effect { return t.effects[asked] }

// MostFaultsMet returns the most faults that met a message in any run.
func (t *Tally) MostFaultsMet() int { return t.faultsMet }

// Troubled reports whether some run has failed, or not finished.
func (t *Tally) Troubled() bool { return len(t.violations)+len(t.unfinished) > 0 }

// MeanSteps returns what a run has cost.
func (t *Tally) MeanSteps() uint64 { return t.steps / uint64(max(1, t.judged)) }

// FirstSeed returns the lowest that was judged.
func (t *Tally) FirstSeed() uint64 { return t.firstSeed }

// Digest returns that of all the runs.
func (t *Tally) Digest() string { return digestText(t.digest) }

// SeedsWith returns in how many runs some node did a thing, such as raise an alarm.
func (t *Tally) SeedsWith(change history.Cause) int { return t.changes[change] }

// Brief is what a result needs to know from its scenario.
type Brief struct {
	Name        string
	Interrupted bool
	SeedsLeft   int // if that is known
	Expect      []checkers.Property
	Notes       []string
	Undecided   []string // reasons why it cannot pass
	Command     []string // replays a seed, given --seed
}

// Result closes the tally.
func (t *Tally) Result(brief Brief) *Result {
	r := &Result{
		Name: brief.Name, Verdict: Pass, Seeds: t.judged + t.crashed, Digest: t.Digest(), Situations: map[string]int64{},
		Violations: t.list(t.violations), Allowed: t.list(t.allowed), Messages: t.counts, Queues: map[string]QueueFigures{},
		Expected: brief.Expect, Notes: brief.Notes, command: brief.Command,
	}
	for id, q := range t.queues {
		consumed := slices.ContainsFunc(t.cast.Groups, func(g history.Group) bool { return int(g.Queue) == id })
		if q.peak > 0 || consumed {
			r.Queues[t.cast.Queues[id]] = QueueFigures{q.peak, milliseconds(q.latency.mean()), milliseconds(q.latency.percentile(99))}
		}
	}
	for i, count := range t.situations {
		if count > 0 && situation(i) != noSituation {
			r.Situations[situations[i].name] = count
		}
	}
	if r.Undecided = t.whyUnfinished(); brief.Interrupted {
		r.Undecided = append(r.Undecided, "interrupted"+when(brief.SeedsLeft > 0, " with "+count(brief.SeedsLeft, "seed")+" left"))
	}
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

func (t *Tally) whyUnfinished() []string {
	var reasons []string
	for _, reason := range slices.Sorted(maps.Keys(t.unfinished)) {
		c := t.unfinished[reason]
		reasons = append(reasons, fmt.Sprintf("%s %s; the first is seed %d", count(c.seeds, "seed"), reason, c.first))
	}
	return reasons
}

func (t *Tally) list(found map[violationKey]*Violation) []*Violation {
	list := []*Violation{}
	for key, v := range found {
		slices.Sort(v.Seeds)
		v.Property, v.Queue, v.Cause = key.property, t.cast.Queues[key.queue], key.cause.String()
		v.summarise(t.cast)
		list = append(list, v)
	}
	rank := func(v *Violation) int { return slices.Index(checkers.Properties(), v.Property) }
	slices.SortFunc(list, func(a, b *Violation) int {
		return cmp.Or(rank(a)-rank(b), cmp.Compare(a.Queue, b.Queue), cmp.Compare(a.Cause, b.Cause), cmp.Compare(a.witness.Queue, b.witness.Queue))
	})
	return list
}
