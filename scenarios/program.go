package scenarios

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/warren/warren/checkers"
	"github.com/warren/warren/model/amqp"
	"github.com/warren/warren/model/outside"
	"github.com/warren/warren/model/topology"
	"github.com/warren/warren/reports"
	"github.com/warren/warren/reports/phrase"
	"github.com/warren/warren/sim/history"
	"github.com/warren/warren/sim/history/jsonl"
)

// Player has real clients play one run, and calls its End.
type Player func(ctx context.Context, seed uint64, run *outside.Run) error

// ProgramOptions say how to run a scenario that was loaded with a Program.
type ProgramOptions struct {
	Seeds int // or the scenario's
	Seed  *uint64
	Play  Player
	// Repeatable is for a program that can be run at will, and then mostly does the same. One run with no chaos shows
	// when its messages move, and a failing seed is run again, and then without each of its faults.
	Repeatable bool
}

// Played is what a program's runs came to.
type Played struct {
	Result *reports.Result
	header jsonl.Header
	last   *history.Log
}

// WriteHistory writes that of the last seed, which is the one that failed if any did unexpectedly.
func (p *Played) WriteHistory(to io.Writer) error {
	if p.last == nil {
		return ErrInterrupted
	}
	writer := jsonl.NewWriter(to, p.header, &p.last.Cast)
	writer.Read(p.last.Events)
	return writer.End(p.last.CutShort)
}

// programRuns is a program's seeds so far.
type programRuns struct {
	*Scenario
	options ProgramOptions
	met     []bool // by gap
	all     outside.Outcome
	logs    map[uint64]*history.Log // of the seeds in which something new failed
}

// RunProgram plays seeds one at a time, up to the first that fails unexpectedly.
func (s *Scenario) RunProgram(ctx context.Context, options ProgramOptions) (*Played, error) {
	r := &programRuns{Scenario: new(*s), options: options, met: make([]bool, len(s.programGaps)), logs: map[uint64]*history.Log{}}
	if err := r.rehearse(ctx); err != nil {
		return nil, err
	}
	seeds, tally, played := s.seedsFor(Options{Seeds: options.Seeds, Seed: options.Seed}), reports.NewTally(), &Played{}
	var seed uint64
	for i, surprised := 0, false; i < seeds.total && !surprised && (i == 0 || ctx.Err() == nil); i++ {
		seed = seeds.at(i)
		outcome, err := r.play(ctx, r.trial(seed))
		if err != nil {
			return nil, err
		}
		run, kinds := r.judgeLog(seed, outcome.Log), tally.Kinds()
		if tally.Add(run); tally.Kinds() > kinds {
			r.logs[seed] = outcome.Log
		}
		played.last = outcome.Log
		r.add(outcome)
		surprised = run.Bug+run.CutShort != "" || slices.ContainsFunc(run.Violations, func(v checkers.Violation) bool { return !slices.Contains(s.expect, v.Property) })
	}
	played.Result = tally.Result(r.briefOf(ctx, tally, seeds), nil)
	if played.last != nil {
		played.header = s.header(played.Result, seed, &played.last.Cast)
	}
	return played, each(played.Result.Violations, func(v **reports.Violation) error { return r.explain(ctx, *v) })
}

// rehearse finds when a repeatable program's messages move.
func (r *programRuns) rehearse(ctx context.Context) error {
	if !r.options.Repeatable || len(r.choices) == 0 || r.unrunnable {
		return nil
	}
	a, calm := newActivity(), (&trial{scenario: r.Scenario, plan: r.plan, cast: r.cast}).withFaults(r.plan.Faults)
	calm.plan.Watcher = a
	outcome, err := r.play(ctx, calm)
	if err == nil {
		a.Read(outcome.Log.Events)
		a.close()
		r.activity = func() *activity { return a }
	}
	return err
}

func (r *programRuns) play(ctx context.Context, t *trial) (*outside.Outcome, error) {
	run := outside.New(&outside.Config{
		Plan: t.plan, Cast: t.cast, Simulated: r.simulated, Vhost: r.vhost, Debts: r.debtsOf,
		Label: func(name topology.Name) string { return queueLabel(r.vhost, name.Vhost, name.Name) },
	}, t.seed)
	if err := r.options.Play(ctx, t.seed, run); err != nil {
		return nil, err
	}
	return run.Outcome(), nil
}

// debtsOf holds a real publish to the reaches and the deadline of the scenario's message that has its address.
func (r *programRuns) debtsOf(t *topology.Topology, vhost string, content *amqp.Content, producer int) (history.Route, history.Urgency) {
	from, urgency := origination{vhost: vhost, content: content}, history.Urgency{}
	if producer >= 0 {
		for _, v := range r.plan.Producers[producer].Variants {
			if like := r.originations[v.Route]; like.vhost == vhost && like.content.Exchange == content.Exchange && like.content.RoutingKey == content.RoutingKey {
				from.reaches, urgency = like.reaches, r.cast.Urgencies[v.Route]
				break
			}
		}
	}
	p := r.pathsOf(t, &from)
	markGaps(r.programGaps, t, p, r.met)
	urgency.Priority, urgency.Awaited = content.Priority, false
	return p.debts(from.reaches), urgency
}

func (r *programRuns) add(o *outside.Outcome) {
	union := func(into *[]string, more []string) {
		*into = slices.Compact(slices.Sorted(slices.Values(slices.Concat(*into, more))))
	}
	union(&r.all.Reporting, o.Reporting)
	union(&r.all.Silent, o.Silent)
	union(&r.all.Unconsumed, o.Unconsumed)
	union(&r.all.Unrelayed, o.Unrelayed)
	if len(r.all.Doubts) == 0 {
		r.all.Doubts = o.Doubts
	}
	r.all.Keyed, r.all.InBand = r.all.Keyed || o.Keyed, r.all.InBand || o.InBand
	r.all.Returned, r.all.Stopped = r.all.Returned || o.Returned, r.all.Stopped || o.Stopped
}

func (r *programRuns) briefOf(ctx context.Context, tally *reports.Tally, seeds seedRange) reports.Brief {
	b := r.brief(tally, seeds.first)
	b.Interrupted = ctx.Err() != nil && tally.Judged < seeds.total
	b.Producers = slices.DeleteFunc(b.Producers, func(name string) bool { return !slices.Contains(r.code.Program.Simulate, name) })
	if b.Undecided = append(b.Undecided, r.all.Doubts...); b.WantsFaults && !r.options.Repeatable {
		b.Notes = append(b.Notes, "in real time a seed repeats the fault plan, but not the timing")
	}
	cannotPass := func(holds bool, format string, args ...any) {
		if holds && tally.Judged > 0 {
			b.Undecided = append(b.Undecided, fmt.Sprintf(format, args...))
		}
	}
	cannotPass(len(tally.Succeeded) == 0 && len(b.Producers) == 0, "no publish of the program ever succeeded%s",
		phrase.When(len(r.plan.Producers) > 0, "; if it only consumes, have a producer simulated"))
	cannotPass(b.WantsFaults && tally.FaultsMet == 0, "no fault met a message, so none was tested; run more seeds, or for longer")
	cannotPass(len(r.all.Unconsumed) > 0, "the program never consumed for %s", strings.Join(r.all.Unconsumed, ", "))
	var gaps []*gap
	for i := range r.programGaps {
		if r.met[i] && !r.programGaps[i].served {
			gaps = append(gaps, &r.programGaps[i])
		}
	}
	cannotPass(len(gaps) > 0, "the program's messages meet what is not modelled: %s", strings.Join(describeGaps(gaps, r.vhost), "; "))
	note := func(holds bool, text string) {
		if holds {
			b.Notes = append(b.Notes, text)
		}
	}
	note(r.all.InBand, "effects were reported over connections that faults can cut, where a lost report looks like a lost message; those to WARREN_URL are safe")
	note(r.all.Returned, "mandatory publishes were returned, and are taken to have failed; if the program tells its callers otherwise, it must report them as owed")
	note(r.all.Stopped, "the command was stopped when it fell idle; if it had more to publish, raise --idle")
	note(len(r.all.Unrelayed) > 0, "not judged: the onward publishes of "+firstFew(r.all.Unrelayed)+", as none kept its message's id")
	r.leaveUnjudged(&b, cannotPass)
	return b
}

// leaveUnjudged says what the program has given no means of judging.
func (r *programRuns) leaveUnjudged(b *reports.Brief, cannotPass func(bool, string, ...any)) {
	lacks := func(why string, properties ...checkers.Property) {
		properties = slices.DeleteFunc(properties, func(p checkers.Property) bool { return !slices.Contains(b.Checked, p) })
		if len(properties) == 0 {
			return
		}
		if list := strings.Join(phrase.Names(properties), ", "); r.insists || slices.ContainsFunc(properties, func(p checkers.Property) bool { return slices.Contains(r.expect, p) }) {
			cannotPass(true, "%s cannot be judged: %s", list, why)
		} else {
			b.Notes = append(b.Notes, fmt.Sprintf("not judged: %s, as %s", list, why))
		}
		if len(r.all.Reporting) == 0 || properties[0] == checkers.KeyOrder {
			b.Checked = slices.DeleteFunc(b.Checked, func(p checkers.Property) bool { return slices.Contains(properties, p) && !slices.Contains(r.expect, p) })
		}
	}
	switch ofEffects := []checkers.Property{checkers.Idempotent, checkers.KeyOrder, checkers.NoPhantom}; {
	case len(r.all.Silent) > 0:
		lacks(fmt.Sprintf("%s reported no effect; no-loss takes an ack for one", firstFew(r.all.Silent)), ofEffects...)
	case len(r.all.Reporting) == 0:
		lacks("nothing was consumed", ofEffects...)
	}
	if !r.all.Keyed {
		lacks("no message has a key", checkers.KeyOrder)
	}
}

// explain tells a violation's story. If it can, it first finds whether that repeats, and which faults it needs.
func (r *programRuns) explain(ctx context.Context, v *reports.Violation) (err error) {
	seed, kind := v.Seeds[0], *v
	log := r.logs[seed]
	fails := func(t *trial) (*reports.Run, bool) {
		var outcome *outside.Outcome
		if err == nil && ctx.Err() == nil {
			outcome, err = r.play(ctx, t)
		}
		if outcome == nil {
			return nil, false
		}
		run := r.judgeLog(seed, outcome.Log)
		i := slices.IndexFunc(run.Violations, func(other checkers.Violation) bool {
			return other.Property == kind.Property && other.Cause.String() == kind.Cause && outcome.Log.Cast.Queues[other.Queue] == kind.Queue
		})
		if i >= 0 {
			log = outcome.Log
			v.Retell(&log.Cast, run.Violations[i], reports.Size{Faults: len(t.plan.Faults) + len(t.plan.Failpoints), Messages: int(run.Counts.Sent)})
		}
		return run, i >= 0
	}
	if t := r.trial(seed); r.options.Repeatable {
		switch again, alike := fails(t); {
		case !alike:
			v.Repeated = reports.NotAtAll
		case again.DigestText() != v.Digest:
			v.Repeated = reports.Differently
		default:
			v.Repeated = reports.Exactly
		}
		for i := len(t.plan.Faults) - 1; i >= 0 && i < fewFaults && v.Repeated != reports.NotAtAll; i-- {
			fewer := t.withFaults(slices.Delete(slices.Clone(t.plan.Faults), i, i+1))
			if _, alike := fails(fewer); alike {
				t = fewer
			}
		}
	}
	tellLog(log, []*reports.Violation{v}, true) // a program's parts share a process
	return err
}
