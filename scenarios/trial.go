package scenarios

import (
	"slices"

	"github.com/warren/warren/checkers"
	"github.com/warren/warren/model"
	"github.com/warren/warren/model/app"
	"github.com/warren/warren/model/fault"
	"github.com/warren/warren/model/topology"
	"github.com/warren/warren/reports"
	"github.com/warren/warren/sim"
	"github.com/warren/warren/sim/history"
)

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
		t.cast.Routes, t.cast.Disciplines = s.routes(t.plan.Broker.Topology), s.disciplines(t.plan.Broker.Topology)
	}
	if len(s.choices) == 0 {
		return t.withFaults(s.plan.Faults)
	}
	s.varyConditions(&t.plan, seed)
	return t.withFaults(slices.Concat(s.plan.Faults, s.drawChaos(seed)))
}

// withFaults returns a copy of the trial that has other faults.
func (t *trial) withFaults(faults []fault.Fault) *trial {
	changed := new(*t)
	changed.plan.Faults, changed.cast.Faults = faults, nil
	for _, point := range t.plan.Failpoints {
		faults = slices.Concat(faults, point.Faults)
	}
	for i := range faults {
		if changed.cast.Faults = append(changed.cast.Faults, history.Fault{}); faults[i].Kind != "" {
			changed.cast.Faults[i] = faults[i].Describe()
		}
	}
	return changed
}

// run simulates and judges the trial.
func (t *trial) run(readers ...history.Reader) *reports.Run {
	return t.measure(reports.NewMeter(&t.cast), readers...)
}

func (t *trial) measure(meter *reports.Meter, readers ...history.Reader) *reports.Run {
	return t.scenario.judge(t.seed, &t.cast, meter, t.play, readers...)
}

// play simulates the trial, and judges nothing.
func (t *trial) play(readers ...history.Reader) model.Ending {
	if slices.ContainsFunc(t.plan.Producers, func(p app.ProducerConfig) bool { return p.Batch != nil }) {
		readers = []history.Reader{history.NewUnpacker(readers...)}
	}
	return model.Run(&t.plan, t.seed, readers...)
}

// disciplines returns how each queue orders its messages, if linearizable is checked.
func (s *Scenario) disciplines(t *topology.Topology) []history.Discipline {
	if !slices.Contains(s.check, checkers.Linearizable) {
		return nil
	}
	all := make([]history.Discipline, len(s.cast.Queues))
	for _, q := range t.Queues() {
		_, settings := t.QueueByID(q.ID)
		all[q.ID] = settings.Discipline()
		all[q.ID].Stream = q.Type() == topology.Stream
	}
	return all
}
