package scenarios

import (
	"slices"

	"github.com/warren/warren/checkers"
	"github.com/warren/warren/model"
	"github.com/warren/warren/sim"
)

// varyConditions gives half the seeds a quicker or slower network and disk, and failure detectors that run to extremes.
// It leaves alone what the scenario states, and the speeds of one that is judged by a bound.
func (s *Scenario) varyConditions(plan *model.Plan, seed uint64) {
	random := sim.NewRand(seed, "conditions")
	if random.IntN(2) == 0 {
		return
	}
	if detection := sim.Pick(&random, sim.AnyTime.Choices()); s.tree.Get("network").Get("detection") == nil {
		plan.Network.Detection = detection
	}
	bounded := slices.ContainsFunc(s.check, func(p checkers.Property) bool {
		return p == checkers.Deadline || p == checkers.Backlog || p == checkers.Priority
	})
	for _, speed := range speedsOf(plan) {
		if halves := sim.Time(1) << random.IntN(4); !bounded && s.tree.Get(speed.section).Get(speed.key) == nil {
			*speed.value = *speed.value * halves / 2
		}
	}
}

// speed is a time that a seed can vary, and its place in a scenario file.
type speed struct {
	section, key string
	value        *sim.Time
}

func speedsOf(plan *model.Plan) []speed {
	return []speed{{"network", "latency", &plan.Network.Latency}, {"disk", "write", &plan.Broker.Disk.Write}, {"disk", "sync", &plan.Broker.Disk.Sync}}
}
