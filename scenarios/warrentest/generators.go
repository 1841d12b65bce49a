package warrentest

import (
	"fmt"
	"sync"

	"pgregory.net/rapid"

	"github.com/warren/warren/scenarios"
)

// Scenarios draws set-ups around a consumer of that name: the broker's version, size and type of queue, the load, and the
// consumer's instances, workers and prefetch. The broker and the producer lose nothing under the chaos that comes with
// them, so any failure is the handler's.
func Scenarios(consumer string) *rapid.Generator[Scenario] {
	return rapid.Custom(func(t *rapid.T) Scenario {
		version, nodes := rapid.SampledFrom([]string{"4.2", "3.10"}).Draw(t, "version"), rapid.SampledFrom([]int{1, 3}).Draw(t, "nodes")
		queue := "type: quorum, arguments: {x-delivery-limit: 1000000}"
		if nodes == 1 && !rapid.Bool().Draw(t, "quorum") { // in a cluster, a classic queue whose node is down loses publishes
			queue = "type: classic"
		}
		number := func(label string, most int) int { return rapid.IntRange(1, most).Draw(t, label) }
		return Parse(fmt.Sprintf(`seeds: 10
broker: {version: %q, nodes: %d}
queues: [{name: work, %s}]
producers:
  - {name: source, routing_key: work, messages: %d, rate: %d/s, keys: %d, persistent: true, confirm: async, resend: true}
consumers:
  - {name: %q, queue: work, instances: %d, workers: %d, prefetch: %d, work: %dms}
chaos: [crash-consumer, lose-ack, lose-confirm, reset-connection, crash-node, store-timeout]
check: [no-loss, idempotent, no-phantom, drains]`,
			version, nodes, queue, number("messages", 100), 10*number("rate", 100), number("keys", 10),
			consumer, number("instances", 3), number("workers", 3), number("prefetch", 20), number("work", 20)))
	})
}

// FaultPlan is one run's seed and faults. Each fault is an entry of a scenario's `faults`, such as
// "{kind: crash-node, target: n1, at: 2s, for: 5s}".
type FaultPlan struct {
	Seed   uint64
	Faults []string
}

// FaultPlans draws from the scenario's chaos, as a seed would, and shrinks by dropping faults. Give the scenario its handlers first.
func (s Scenario) FaultPlans() *rapid.Generator[FaultPlan] {
	load := sync.OnceValues(func() (*scenarios.Scenario, error) { return s.load(newWatch(), nil) }) // Check will meet any panic again
	return rapid.Custom(func(t *rapid.T) FaultPlan {
		scenario, err := load()
		if err != nil {
			t.Fatalf("warren: %v", err)
		}
		faults, err := scenario.DrawFaults(rapid.SliceOfN(rapid.Uint64(), 0, scenario.MostFaults()).Draw(t, "faults"))
		if err != nil {
			t.Fatalf("warren: %v", err)
		}
		return FaultPlan{Seed: rapid.Uint64Range(1, scenarios.MaxSeeds).Draw(t, "seed"), Faults: faults}
	})
}

// With has the scenario run one plan, in place of its seeds and its chaos.
func (s Scenario) With(plan FaultPlan) Scenario {
	s = s.Set(fmt.Sprint("seed=", plan.Seed), "chaos=[]")
	for _, fault := range plan.Faults {
		s = s.Set("faults[+]=" + fault)
	}
	return s
}
