// Package scenarios reads scenario files and runs them: it turns a file and a seed into a plan for the
// model, hands the history to the checkers, and gathers the verdicts of many seeds. It must know nothing
// of flags or exit codes.
package scenarios

import (
	"slices"

	"github.com/warren/warren/checkers"
	"github.com/warren/warren/model"
	"github.com/warren/warren/model/app"
	"github.com/warren/warren/model/stream"
	"github.com/warren/warren/model/topology"
	"github.com/warren/warren/reports"
	"github.com/warren/warren/scenarios/document"
	"github.com/warren/warren/sim"
	"github.com/warren/warren/sim/history"
)

// Scenario is a checked scenario file, ready to run with any seed, on any number of goroutines.
type Scenario struct {
	Name        string
	Description string
	Base        string // the scenario that it changes, if any

	argument string
	sets     []string
	tree     *document.Node   // with the definitions merged in and the sets applied
	written  *document.Node   // the same, without what presets and mixes fill in
	unbound  []*document.Node // the definitions' bindings to nothing

	seeds int
	seed  *uint64

	plan         model.Plan
	cast         history.Cast
	parties      []party
	keys         int
	originations []origination   // by route
	filters      []stream.Filter // by consumer
	busyQueues   []history.QueueID
	tiedPolicies []topology.Name

	chaos    chaosEntry
	choices  []chaosChoice
	activity func() *activity // measured once, when first needed

	check  []checkers.Property
	expect []checkers.Property
	allow  []allowance

	notes      []string
	undecided  []string // why no run of it can pass
	unrunnable bool
}

// allowance tolerates violations of a property. A zero queue or cause matches any.
type allowance struct {
	property checkers.Property
	queue    history.QueueID
	cause    history.Cause
}

func (s *Scenario) allows(v *checkers.Violation) bool {
	return slices.ContainsFunc(s.allow, func(a allowance) bool {
		return a.property == v.Property && (a.queue == 0 || a.queue == v.Queue) && (a.cause == history.NoCause || a.cause == v.Cause)
	})
}

// trial is one seed of a scenario, with all that the seed decides before the run begins.
type trial struct {
	scenario *Scenario
	seed     uint64
	plan     model.Plan
	cast     history.Cast
}

func (s *Scenario) trial(seed uint64) *trial {
	t := &trial{scenario: s, seed: seed, plan: s.plan, cast: s.cast}
	if len(s.tiedPolicies) > 0 {
		winners, random := slices.Clone(s.tiedPolicies), sim.NewRand(seed, "tied policies")
		sim.Shuffle(&random, winners)
		t.plan.Broker.Topology = s.plan.Broker.Topology.Preferring(winners)
		t.cast.Routes = s.routes(t.plan.Broker.Topology)
	}
	t.plan.Faults = slices.Concat(s.plan.Faults, s.drawChaos(seed))
	for i := range t.plan.Faults {
		t.cast.Faults = append(t.cast.Faults, t.plan.Faults[i].Describe())
	}
	return t
}

// run simulates and judges the trial, measuring it with a meter for its cast.
func (t *trial) run(meter *reports.Meter, readers ...history.Reader) *reports.Run {
	suite := checkers.NewSuite(&t.cast)
	suite.OnFirstEffect(meter.FirstEffect)
	readers = append(readers, suite, meter)
	if slices.ContainsFunc(t.plan.Producers, func(p app.ProducerConfig) bool { return p.Batch != nil }) {
		readers = []history.Reader{history.NewUnpacker(readers...)}
	}
	ending := model.Run(&t.plan, t.seed, readers...)
	judgement := suite.Judge(ending.CutShort == "")
	run := &reports.Run{
		Seed: t.seed, Digest: ending.Digest, CutShort: ending.CutShort, Meter: meter,
		Counts: judgement.Counts, Succeeded: judgement.Succeeded,
	}
	for _, v := range judgement.Violations {
		switch {
		case !slices.Contains(t.scenario.check, v.Property):
		case t.scenario.allows(&v):
			run.Allowed = append(run.Allowed, v)
		default:
			run.Violations = append(run.Violations, v)
		}
	}
	return run
}
