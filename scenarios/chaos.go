package scenarios

import (
	"slices"
	"sync"
	"time"

	"github.com/warren/warren/model/app"
	"github.com/warren/warren/model/fault"
	"github.com/warren/warren/sim"
	"github.com/warren/warren/sim/history"
)

const maxChaosFaults = 100

// chaosChoice is a kind of fault, with the things in the scenario that it can strike, by sort.
type chaosChoice struct {
	kind    *fault.Kind
	targets [][]chaosTarget
}

type chaosTarget struct {
	name  string
	aim   fault.Aim
	sites []app.Site // between the steps of a client
}

func (c *compiler) compileChaos() error {
	err := firstError(
		within(c.tree, "chaos.faults", c.chaos.Faults, 1, maxChaosFaults),
		within(c.tree, "chaos.nodes_down", c.chaos.NodesDown, 1, c.plan.Broker.Nodes),
	)
	c.activity = sync.OnceValue(c.measureActivity)
	for _, name := range c.chaos.Kinds {
		kind := name.Kind()
		targets := slices.DeleteFunc(c.chaosTargets(kind), func(sort []chaosTarget) bool { return len(sort) == 0 })
		if len(targets) == 0 {
			c.note("chaos has %s, but nothing in this scenario can suffer it", name)
		} else {
			c.choices = append(c.choices, chaosChoice{kind, targets})
		}
	}
	return err
}

func (c *compiler) chaosTargets(kind *fault.Kind) [][]chaosTarget {
	var nodes, leaders, clients, stores []chaosTarget
	if kind.Targets&fault.Nodes != 0 && (kind.Name != "partition" || c.plan.Broker.Nodes > 1) {
		for i := range c.plan.Broker.Nodes {
			node := history.NodeID(i + 1)
			nodes = append(nodes, chaosTarget{name: "rabbit@" + node.String(), aim: fault.Aim{Node: node}})
			if !slices.ContainsFunc(c.parties, func(p party) bool { return p.name == node.String() }) {
				nodes[i].name = node.String()
			}
		}
		for _, id := range c.busyQueues {
			leaders = append(leaders, chaosTarget{name: "leader:" + c.cast.Queues[id], aim: fault.Aim{LeaderOf: id}})
		}
	}
	for _, p := range c.parties {
		if p.role&kind.Targets != 0 && (kind.Site == "" || slices.Contains(p.sites, kind.Site)) {
			sites := slices.DeleteFunc(slices.Clone(p.sites), app.Site.InFlight)
			clients = append(clients, chaosTarget{p.roleName() + ":" + p.name, fault.Aim{Clients: p.clients}, sites})
		}
	}
	usesDatabase, usesCache := c.storesInUse()
	if kind.Targets&fault.Databases != 0 && usesDatabase {
		stores = append(stores, chaosTarget{name: string(app.Database), aim: fault.Aim{Store: app.Database}})
	}
	if kind.Targets&fault.Caches != 0 && usesCache {
		stores = append(stores, chaosTarget{name: string(app.Cache), aim: fault.Aim{Store: app.Cache}})
	}
	return [][]chaosTarget{nodes, leaders, clients, stores}
}

func (c *compiler) storesInUse() (database, cache bool) {
	database = slices.ContainsFunc(c.plan.Producers, func(p app.ProducerConfig) bool { return p.Commit != app.NoCommit })
	for i := range c.plan.Consumers {
		config := &c.plan.Consumers[i]
		database, cache = database || config.Calls(app.Database), cache || config.Calls(app.Cache)
	}
	return database, cache
}

// drawChaos returns the faults that a seed adds to those written in the scenario.
func (s *Scenario) drawChaos(seed uint64) []fault.Fault {
	if len(s.choices) == 0 {
		return nil
	}
	stream := sim.NewRand(seed, "chaos")
	drawn := make([]fault.Fault, 1+stream.IntN(s.chaos.Faults))
	for i := range drawn {
		random := stream.Fork(uint64(i))
		drawn[i] = s.drawFault(&random)
	}
	slices.SortStableFunc(drawn, byTime)
	return s.limitNodesDown(drawn, &stream)
}

func (s *Scenario) drawFault(random *sim.Rand) fault.Fault {
	choice := sim.Pick(random, s.choices)
	kind, target := choice.kind, sim.Pick(random, sim.Pick(random, choice.targets))
	f := fault.Fault{Kind: kind.Name, Target: target.name, Aim: target.aim, At: s.activity().draw(random)}
	// The gaps between an application's steps are microseconds long, so a time alone would seldom hit one.
	if len(target.sites) > 0 && kind.Site == "" && len(kind.Options) == 0 && random.IntN(3) > 0 {
		f.Site = sim.Pick(random, target.sites)
	}
	if kind.Lasts() {
		f.For = anyScale(random, 100*time.Millisecond, 2)
		if kind.Silent && random.IntN(2) == 0 {
			f.For += s.longestDetection(kind)
		}
	}
	if slices.Contains(kind.Options, "by") {
		f.By = anyScale(random, time.Millisecond, 3)
	}
	if slices.Contains(kind.Options, "loss") {
		f.Loss = sim.Chance(1+random.IntN(30)) * (sim.Certain / 100)
	}
	return f
}

// anyScale draws a time from least to least times ten to the decades, each decade as likely as another.
func anyScale(random *sim.Rand, least sim.Time, decades int) sim.Time {
	for range random.IntN(decades) {
		least *= 10
	}
	return random.Between(least, 10*least).Truncate(time.Millisecond)
}

// longestDetection is how long a silent fault must last for the others to be sure to notice.
func (s *Scenario) longestDetection(kind *fault.Kind) sim.Time {
	if tick := s.plan.Broker.NetTickTime; kind.TakesDown {
		return tick + tick/4
	}
	var heartbeat sim.Time
	for i := range s.plan.Consumers {
		heartbeat = max(heartbeat, s.plan.Consumers[i].Heartbeat)
	}
	return 3 * heartbeat
}
