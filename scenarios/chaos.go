package scenarios

import (
	"slices"
	"sync"

	"github.com/warren/warren/model/app"
	"github.com/warren/warren/model/fault"
	"github.com/warren/warren/model/trap"
	"github.com/warren/warren/reports/phrase"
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
	sites []trap.Site // that a client passes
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
			c.note("chaos has %s, but nothing in this scenario can suffer it%s", name, phrase.When(c.code.Program != nil && kind.Reach != fault.Connections, " as real code"))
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
			nodes = append(nodes, c.nodeTarget(history.NodeID(i+1)))
		}
		leaders = c.leaderTargets()
	}
	for _, p := range c.parties {
		if c.canSuffer(&p, kind) && (kind.Site == "" || slices.Contains(p.sites, kind.Site)) {
			clients = append(clients, chaosTarget{p.roleName() + ":" + p.name, fault.Aim{Clients: p.clients}, p.sites})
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

func (s *Scenario) nodeTarget(node history.NodeID) chaosTarget {
	target := chaosTarget{name: node.String(), aim: fault.Aim{Node: node}}
	if slices.ContainsFunc(s.parties, func(p party) bool { return p.name == target.name }) {
		target.name = "rabbit@" + target.name
	}
	return target
}

func (s *Scenario) leaderTargets() (leaders []chaosTarget) {
	for _, id := range s.busyQueues {
		leaders = append(leaders, chaosTarget{name: "leader:" + s.cast.Queues[id], aim: fault.Aim{LeaderOf: id}})
	}
	return leaders
}

func chaosRequest(kind fault.Name) string { return string(kind) + " in chaos" }

func (c *compiler) storesInUse() (database, cache bool) {
	for i := range c.plan.Producers {
		database = database || c.plan.Producers[i].Commit != app.NoCommit && !c.parties[i].real
	}
	for i := 0; i < len(c.plan.Consumers) && c.code.Program == nil; i++ {
		config := &c.plan.Consumers[i]
		database, cache = database || config.Calls(app.Database), cache || config.Calls(app.Cache)
	}
	return database, cache
}
