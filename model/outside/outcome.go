package outside

import (
	"fmt"
	"maps"
	"slices"

	"github.com/warren/warren/sim/history"
)

// Outcome is a run's history, and how much it can show.
type Outcome struct {
	Log        *history.Log
	Reporting  []string // the groups that have reported effects
	Silent     []string // and those whose acks stand in for that
	Unconsumed []string // the scenario's consumers that the program never was
	Doubts     []string // why it cannot pass
	Keyed      bool     // some message has a key
	Unrelayed  []string // consumers that are meant to publish onward, and never did under the same id
	Returned   bool     // some publish came back, and was taken to have failed
	Stopped    bool     // the program publishes, and was stopped when it fell idle
	InBand     bool     // reports came over connections that faults can cut
}

// Outcome completes the history with what was only known at its end. Call it once, after End and the last report.
func (r *Run) Outcome() *Outcome {
	r.world.Apps.Recorder.Flush()
	r.log.CutShort = r.Kernel().Abandoned()
	cast, o := &r.log.Cast, &Outcome{Log: &r.log, Stopped: r.stopped && r.produces, InBand: r.reportedInBand}
	for name, id := range r.Cluster().DeclaredQueues() {
		cast.Queues = append(cast.Queues, make([]string, max(0, int(id)+1-len(cast.Queues)))...)
		cast.Queues[id] = r.config.Label(name)
	}
	for _, g := range r.groups {
		switch group := &cast.Groups[g.index]; {
		case !r.byQueue[g.queue].subscribed:
			o.Unconsumed = append(o.Unconsumed, group.Name)
		case g.reports:
			o.Reporting = append(o.Reporting, group.Name)
		case g.given || g.config != nil:
			o.Silent, group.Effect = append(o.Silent, group.Name), history.NoEffect
		}
		if g.subscribed && g.relays() && g.addressUsed && !g.keepsIDs {
			o.Unrelayed = append(o.Unrelayed, cast.Groups[g.index].Name)
		}
	}
	if !r.produces && !slices.ContainsFunc(r.groups, func(g *group) bool { return g.subscribed }) && r.dialled {
		r.doubt("the program neither published nor consumed")
	}
	cast.KeyNames = map[history.ClientID][]string{}
	for _, m := range r.messages {
		cast.MessageNames = append(cast.MessageNames, make([]string, max(0, int(m.id)+1-len(cast.MessageNames)))...)
		cast.MessageNames[m.id] = m.name
	}
	cast.Messages = len(cast.MessageNames)
	c, kept := completion{Run: r, outcome: o, routes: map[string]uint32{}, keys: map[history.ClientID]map[string]uint32{}}, r.log.Events[:0]
	for _, e := range r.log.Events {
		if c.complete(&e) {
			kept, o.Keyed = append(kept, e), o.Keyed || e.Kind == history.Sent && e.Key != 0
		}
	}
	r.log.Events, o.Doubts = append(kept, c.afterwords...), r.doubts
	return o
}

type completion struct {
	*Run
	outcome    *Outcome
	afterwords []history.Event // of what never happened
	routes     map[string]uint32
	keys       map[history.ClientID]map[string]uint32
}

// complete reports false for an event that turns out to mean nothing.
func (c *completion) complete(e *history.Event) bool {
	m, g := c.byID[e.Message], c.byQueue[e.Queue]
	switch {
	case m != nil && m.late:
		return false
	case e.Kind == history.Sent && m != nil:
		c.completeSend(e, m)
	case e.Kind == history.Owed && m != nil && !m.simulated:
		e.Client = c.senderOf(m)
	case e.Kind == history.Delivered && g != nil:
		e.Client = g.client
	case e.Kind == history.Skipped:
		return c.completeAck(e, c.acks[e.Value])
	case e.Kind == history.Held && g != nil:
		// A program that has left need not come back for what it has already dealt with.
		s := c.standings[standingKey{g, e.Message}]
		if !g.subscribed || c.gone && s != nil && (s.resolved || s.acked && !g.reports) {
			e.Flags |= history.Parked
		}
	}
	return true
}

func (c *completion) senderOf(m *message) history.ClientID {
	if len(m.publishes) == 0 {
		return c.program.client.ID()
	}
	return m.publishes[0].client
}

func (c *completion) completeAck(e *history.Event, d *delivery) bool {
	if e.Value = 0; !d.group.reports {
		e.Kind, e.Cause, e.Since = history.Applied, history.NoCause, e.At
		return !slices.ContainsFunc(d.message.forwards, func(f *forward) bool { return f.certain && f.from[0] == d })
	}
	if d.applied {
		e.Cause = history.AlreadyRecorded
	}
	return !d.reported && !slices.ContainsFunc(d.message.forwards, func(f *forward) bool { return slices.Contains(f.from, d) && !d.applied })
}

func (c *completion) completeSend(e *history.Event, m *message) {
	cast, owes := &c.log.Cast, debts{}
	var urgency history.Urgency
	if m.simulated {
		urgency = cast.Urgencies[e.Value]
		owes.add(cast.Routes[e.Value])
	} else {
		e.Client, urgency = c.senderOf(m), owes.addPublishes(m.publishes, m.told)
		e.Key = c.key(e.Client, m.key)
		if returned := slices.ContainsFunc(m.publishes, func(p *publish) bool { return p.returned }); returned && !m.owed {
			c.outcome.Returned = true
			c.afterwords = append(c.afterwords, history.Event{At: c.Kernel().Now(), Kind: history.Failed, Message: m.id, Client: e.Client, Cause: history.Returned})
		}
	}
	c.addForwards(owes, m)
	for _, queue := range slices.Sorted(maps.Keys(owes)) { // the scenario's own readers are in the routes already
		if g := c.byQueue[queue]; g != nil && g.party == c.program && cast.Groups[g.index].Stream && !g.filters {
			share := cast.Groups[g.index].ShareOf(queue)
			owes[share] = history.Debt{Queue: share}
			owes.split(queue, share)
		}
	}
	var route history.Route
	for _, branch := range slices.Sorted(maps.Keys(owes)) {
		route = append(route, owes[branch])
	}
	name := fmt.Sprint(route, urgency)
	if _, known := c.routes[name]; !known {
		c.routes[name], cast.Routes, cast.Urgencies = uint32(len(cast.Routes)), append(cast.Routes, route), append(cast.Urgencies, urgency)
	}
	e.Value = c.routes[name]
}

func (c *completion) key(producer history.ClientID, name string) uint32 {
	names := c.log.Cast.KeyNames
	if name == "" {
		return 0
	}
	if c.keys[producer] == nil {
		c.keys[producer], names[producer] = map[string]uint32{}, []string{""}
	}
	if c.keys[producer][name] == 0 {
		c.keys[producer][name], names[producer] = uint32(len(names[producer])), append(names[producer], name)
	}
	return c.keys[producer][name]
}
