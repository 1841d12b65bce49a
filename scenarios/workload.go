package scenarios

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/warren/warren/model/amqp"
	"github.com/warren/warren/model/topology"
	"github.com/warren/warren/sim/history"
)

// traceWorkload finds what the messages can meet, whichever way ties between policies fall.
func (c *compiler) traceWorkload() error {
	c.cast.Routes, c.tiedPolicies = c.routes(c.topology), c.topology.TiedPolicies()
	if err := firstError(c.checkCopies(), c.checkTies()); err != nil {
		return err
	}
	variants := []*topology.Topology{c.topology}
	for _, name := range c.tiedPolicies {
		variants = append(variants, c.topology.Preferring([]topology.Name{name}))
	}
	reached, met := map[history.QueueID]bool{}, make([]bool, len(c.gaps))
	for _, t := range variants {
		for i := range c.originations {
			p := c.pathsOf(t, &c.originations[i])
			maps.Copy(reached, p.queues)
			markGaps(c.gaps, t, p, met)
		}
	}
	c.busyQueues = slices.Sorted(maps.Keys(reached))
	for _, group := range c.cast.Groups {
		if !reached[group.Queue] && c.code.Program == nil {
			c.cannotPass("no producer's messages can reach %s, the queue of consumer %s", c.cast.Queues[group.Queue], group.Name)
			markGaps(c.gaps, c.topology, &paths{queues: map[history.QueueID]bool{group.Queue: true}}, met)
		}
	}
	c.reportGaps(met)
	c.noteReplicasWithoutNodes()
	c.plan.MaxSteps = cmp.Or(c.file.MaxEvents, c.usualEventBudget())
	return nil
}

// usualEventBudget is enough for a few livelocks, and some twenty times what each message needs.
func (c *compiler) usualEventBudget() uint64 {
	return 50_000_000 + 200*uint64(c.cast.Messages)*uint64(max(1, len(c.busyQueues)))*uint64(c.plan.Broker.Nodes)
}

func markGaps(gaps []gap, t *topology.Topology, p *paths, met []bool) {
	if len(gaps) == 0 {
		return
	}
	mark := func(noun, kind string, name topology.Name, matches func(*topology.Binding) bool) {
		policies := t.PoliciesOf(name, kind)
		for i := range gaps {
			g := &gaps[i]
			met[i] = met[i] || g.isOn(noun, name) && (g.binding == nil || matches(g.binding)) ||
				slices.ContainsFunc(policies, func(policy topology.Policy) bool { return g.isOn("policy", policy.Name) })
		}
	}
	for id := range p.queues {
		q, _ := t.QueueByID(id)
		mark("queue", q.Type(), q.Name, nil)
	}
	for name, contents := range p.exchanges {
		if x, _ := t.Exchange(name); name.Name != "" {
			mark("exchange", "exchange", name, func(b *topology.Binding) bool {
				return x == nil || slices.ContainsFunc(contents, func(content *amqp.Content) bool { return b.Matches(x, content) })
			})
		}
	}
}

func (c *compiler) reportGaps(met []bool) {
	var inTheWay, aside []*gap
	for i := range c.gaps {
		if g := &c.gaps[i]; met[i] {
			inTheWay, c.unrunnable = append(inTheWay, g), c.unrunnable || g.stopsRun
		} else {
			aside = append(aside, g)
		}
	}
	for _, line := range describeGaps(inTheWay, c.file.Vhost) {
		c.cannotPass("the workload meets what is not modelled: %s", line)
	}
	if len(aside) > 0 {
		c.note("not modelled: %s", strings.Join(describeGaps(aside, c.file.Vhost), "; "))
	}
}

func (c *compiler) noteReplicasWithoutNodes() {
	if c.tree.Get("broker").Get("nodes") == nil && slices.ContainsFunc(c.busyQueues, func(id history.QueueID) bool {
		_, settings := c.topology.QueueByID(id)
		return settings.Mirroring.Mode != "" || settings.Copies > 1
	}) {
		c.note("a queue is meant to be replicated, but there is one node: set broker.nodes")
	}
}
