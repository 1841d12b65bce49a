package scenarios

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/warren/warren/checkers"
	"github.com/warren/warren/model"
	"github.com/warren/warren/model/broker"
	"github.com/warren/warren/model/topology"
	"github.com/warren/warren/model/version"
	"github.com/warren/warren/reports/phrase"
	"github.com/warren/warren/scenarios/document"
	"github.com/warren/warren/sim"
	"github.com/warren/warren/sim/history"
)

const maxShards = 1000

// compiler checks a file, and makes of it a Scenario that any seed can run.
type compiler struct {
	*Scenario
	file     *file
	export   *export
	topology *topology.Topology
	gaps     []gap
}

func newCompiler(written *file, imported *export) *compiler {
	return &compiler{file: written, export: imported, gaps: imported.gaps, Scenario: &Scenario{
		Name: written.Name, Description: written.Description, Base: written.Base, tree: written.Source,
		seeds: written.Seeds, seed: written.Seed, criteria: criteria{expect: written.Expect}, chaos: written.Chaos, repro: written.Repro, imported: imported,
	}}
}

func compile(written *file, imported *export, code Code) (*Scenario, error) {
	c := newCompiler(written, imported)
	c.code, c.own = code, code.Properties
	return c.Scenario, inTurn(
		c.compileBroker, c.compileTopology, c.compileHandlers, c.compileProducers, c.compileConsumers, c.compileProgram, c.traceWorkload,
		c.compileSelection, c.compileFaults, c.compileFailpoints, c.compileChaos, c.compileChecks, c.checkProgram,
	)
}

// inTurn runs stages until one fails.
func inTurn(stages ...func() error) error {
	return each(stages, func(stage *func() error) error { return (*stage)() })
}

func each[T any](entries []T, add func(*T) error) error {
	for i := range entries {
		if err := add(&entries[i]); err != nil {
			return err
		}
	}
	return nil
}

// within refuses a number outside its limits.
func within[N int | sim.Time](source *document.Node, key string, value, least, most N) error {
	if value < least || value > most {
		return source.At(strings.Split(key, ".")...).Errorf("%s must be from %v to %v, not %v", key, least, most, value)
	}
	return nil
}

// needs refuses an entry that lacks one of the keys.
func needs(source *document.Node, noun string, keys ...string) error {
	for _, key := range keys {
		if source.Get(key) == nil {
			return source.Errorf("this %s needs a %s", noun, key)
		}
	}
	return nil
}

func firstError(errs ...error) error { return cmp.Or(errs...) }

func (c *compiler) compileBroker() error {
	f := c.file
	err := firstError(
		within(f.Source, "seeds", f.Seeds, 1, MaxSeeds),
		within(f.Source, "broker.nodes", f.Broker.Nodes, 1, broker.MaxNodes),
		within(f.Source, "broker.net_ticktime", f.Broker.NetTickTime, time.Second, day),
		within(f.Source, "network.latency", f.Network.Latency, time.Microsecond, time.Second),
		within(f.Source, "broker.publish_time", *cmp.Or(f.Broker.PublishTime, new(sim.Time)), 0, time.Second),
		within(f.Source, "disk.write", f.Disk.Write, 0, time.Minute),
		within(f.Source, "disk.sync", f.Disk.Sync, 0, time.Minute),
		within(f.Source, "database.latency", f.Database.Latency, 0, time.Hour),
		within(f.Source, "database.shards", f.Database.Shards, 1, maxShards),
		within(f.Source, "cache.shards", f.Cache.Shards, 1, maxShards),
		within(f.Source, "cache.latency", f.Cache.Latency, 0, time.Hour),
	)
	if err != nil {
		return err
	}
	profile, err := c.chooseProfile()
	if err != nil {
		return err
	}
	if profile.Khepri && f.Broker.PartitionHandling != broker.Ignore {
		c.note("partition_handling has no effect on RabbitMQ %s, whose metadata is in Khepri", profile.Name)
		f.Broker.PartitionHandling = broker.Ignore
	}
	c.noteIdle(c.tree.Get("database"), "the database", conflict{f.Database.Connections == 0, "timeout", "connections"})
	c.noteIdle(c.tree.Get("cache"), "the cache", conflict{f.Cache.Connections == 0, "timeout", "connections"})
	if f.Broker.WhatIfSynced {
		c.note("what_if_synced is a what-if: no setting of RabbitMQ makes a classic queue sync before it confirms")
		profile = new(*profile)
		profile.SyncsBeforeConfirm, profile.UnsyncedFrom = true, 0
	}
	c.topology = topology.New(profile)
	c.plan = model.Plan{
		Broker: broker.Config{
			Topology: c.topology, Homes: map[history.QueueID]history.NodeID{}, Nodes: f.Broker.Nodes,
			PartitionHandling: f.Broker.PartitionHandling, NetTickTime: f.Broker.NetTickTime,
			Disk: sim.DiskSpeed(f.Disk), PublishTime: *cmp.Or(f.Broker.PublishTime, &profile.PublishTime),
			ConsumerTimeout: *cmp.Or(f.Broker.ConsumerTimeout, &profile.ConsumerTimeout),
			Limits:          [...]int64{broker.Memory: int64(f.Broker.MemoryLimit), broker.DiskSpace: int64(f.Broker.DiskLimit)},
		},
		Network:  sim.LinkSpeed{Latency: f.Network.Latency, BytesPerSecond: int64(f.Network.Bandwidth), Detection: f.Network.Detection},
		Database: f.Database, Cache: f.Cache,
	}
	return nil
}

func (c *compiler) chooseProfile() (*version.Profile, error) {
	written := cmp.Or(c.tree.Get("broker").Get("version"), c.export.version)
	if written == nil {
		if slices.ContainsFunc(c.file.Policies, func(p policyEntry) bool { return p.Definition["ha-mode"] != nil }) {
			return version.V3, nil
		}
		return version.V4, nil
	}
	profile, err := version.Of(written.Text)
	if err != nil {
		return nil, written.Errorf("%v", err)
	}
	if profile.Name != profile.Base {
		c.note("RabbitMQ %s is simulated as %s, the nearest version verified, with these documented differences: %s",
			written.Text, profile.Base, strings.Join(profile.Differences, "; "))
	}
	return profile, nil
}

func (c *compiler) note(format string, args ...any) {
	c.notes = append(c.notes, fmt.Sprintf(format, args...))
}

func (c *compiler) cannotPass(format string, args ...any) {
	c.undecided = append(c.undecided, fmt.Sprintf(format, args...))
}

func (c *compiler) checkNode(source *document.Node, key string, node history.NodeID) error {
	if int(node) > c.file.Broker.Nodes {
		return source.At(key).Errorf("there is no node %s: broker.nodes is %d", node, c.file.Broker.Nodes)
	}
	return nil
}

// unjudgeable says what a cast lacks for each property that it gives nothing to judge.
func unjudgeable(cast *history.Cast, hasKeys bool) map[checkers.Property]string {
	lacking := map[checkers.Property]string{
		checkers.KeyOrder: "no producer has keys", checkers.Deadline: "no producer has a deadline",
		checkers.Priority: "no consumer has max_overtakes", checkers.Backlog: "no consumer has max_backlog",
	}
	has := func(property checkers.Property, given bool) {
		if given {
			delete(lacking, property)
		}
	}
	has(checkers.KeyOrder, hasKeys)
	has(checkers.Deadline, slices.ContainsFunc(cast.Urgencies, func(u history.Urgency) bool { return u.Deadline > 0 }))
	for _, g := range cast.Groups {
		has(checkers.Priority, g.MaxOvertakes != nil)
		has(checkers.Backlog, g.MaxBacklog != nil)
	}
	return lacking
}

// usualChecks is what counts unless the user says.
func usualChecks(lacking map[checkers.Property]string) []checkers.Property {
	return slices.DeleteFunc(checkers.Properties(), func(p checkers.Property) bool { return lacking[p] != "" || p == checkers.Linearizable })
}

func (c *compiler) compileChecks() error {
	lacking := unjudgeable(&c.cast, c.keys > 0 || c.code.Program != nil)
	c.check = c.file.Check
	switch {
	case c.tree.Get("check") == nil:
		c.check = usualChecks(lacking)
	case len(c.check) == 0:
		return c.tree.At("check").Errorf("check is empty, so nothing could fail")
	}
	for _, property := range c.check {
		if lacking[property] != "" {
			c.cannotPass("%s is checked, but %s", property, lacking[property])
		}
	}
	samePriority := func(a, b history.Urgency) bool { return a.Priority == b.Priority }
	if slices.Contains(c.check, checkers.Priority) && len(slices.CompactFunc(slices.Clone(c.cast.Urgencies), samePriority)) == 1 {
		c.cannotPass("priority is checked, but all messages have the same one")
	}
	for _, property := range c.expect {
		if hint := lacking[property]; !slices.Contains(c.check, property) {
			return c.tree.At("expect").Errorf("%s is expected to fail, but is not checked%s", property, phrase.When(hint != "", " ("+hint+")"))
		}
	}
	c.cast.Disciplines = c.disciplines(c.topology)
	c.plan.Detailed = c.cast.Disciplines != nil
	for _, entry := range c.file.Allow {
		if err := c.compileAllowance(entry); err != nil {
			return err
		}
	}
	return nil
}

func (c *compiler) compileAllowance(entry allowEntry) error {
	if err := needs(entry.Source, "entry of allow", "property"); err != nil {
		return err
	}
	allowed := allowance{property: entry.Property}
	if entry.Source.Get("queue") != nil {
		var err error
		if allowed.queue, err = c.queueByLabel(entry.Source.At("queue"), entry.Queue); err != nil {
			return err
		}
	}
	if written := entry.Source.Get("cause"); written != nil {
		var err error
		if allowed.cause, err = causeNamed(entry.Property, written.Text); err != nil {
			return written.Errorf("%v", err)
		}
	}
	c.allow = append(c.allow, allowed)
	return nil
}
