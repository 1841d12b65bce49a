package scenarios

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"

	"github.com/warren/warren/checkers"
	"github.com/warren/warren/model/app"
	"github.com/warren/warren/model/topology"
	"github.com/warren/warren/reports"
	"github.com/warren/warren/scenarios/document"
	"github.com/warren/warren/sim/history"
)

// remedy writes the settings that may cure a violation; none if they do not apply, or are in force already.
type remedy func(*scene)

// scene is a queue where a violation happened, with the clients about it, and the settings written for it so far.
type scene struct {
	*Scenario
	id       history.QueueID
	queue    *topology.Queue // nil for a message that got to none
	settings *topology.Settings
	sets     []string
}

// mostCauses is how many of a result's causes are looked at, of which one may be behind the rest.
const mostCauses = 3

// proposals returns what each remedy for a result's first causes would change, at every queue that has that cause.
func (s *Scenario) proposals(result *reports.Result) (proposals [][]string) {
	var causes []checkers.Violation
	for _, v := range result.Violations {
		kind := checkers.Violation{Property: v.Property, Cause: v.Witness().Cause}
		if !slices.Contains(causes, kind) && (len(causes) < mostCauses || len(proposals) == 0) {
			alike := slices.DeleteFunc(slices.Clone(result.Violations), func(w *reports.Violation) bool { return w.Property != v.Property || w.Cause != v.Cause })
			causes, proposals = append(causes, kind), append(proposals, s.proposalsOf(remediesFor(kind.Property, kind.Cause), alike)...)
		}
	}
	return proposals
}

func (s *Scenario) proposalsOf(cures []remedy, violations []*reports.Violation) (proposals [][]string) {
	for _, cure := range cures {
		at := &scene{Scenario: s}
		for _, v := range violations {
			if at.id, at.queue, at.settings = v.Witness().Queue, nil, nil; at.id != 0 {
				at.queue, at.settings = s.plan.Broker.Topology.QueueByID(at.id)
			}
			cure(at)
		}
		if len(at.sets) > 0 {
			proposals = append(proposals, at.sets)
		}
	}
	return proposals
}

func remediesFor(property checkers.Property, cause history.Cause) (found []remedy) {
	for _, row := range remedies {
		if row.property == property && (row.causes == nil || slices.Contains(row.causes, cause)) {
			found = append(found, row.try...)
		}
	}
	return found
}

// entry is an item of one of the scenario's lists, and the path to it.
type entry struct {
	*scene
	node *document.Node
	path string
}

var plainStep, quotableStep = regexp.MustCompile(`^[^.\[\]="']+$`), regexp.MustCompile(`^[^"]+$`)

func (at *scene) entry(list string, index int) entry {
	node := at.written.Get(list).Items[index]
	name, step := queueLabel(at.written.Get("vhost").String(), node.Get("vhost").String(), node.Get("name").String()), "."+strconv.Itoa(index)
	if plainStep.MatchString(name) {
		step = "." + name
	} else if quotableStep.MatchString(name) {
		step = `["` + name + `"]`
	}
	return entry{at, node, list + step}
}

// named returns the entry that declares something, which is the last of its name.
func (at *scene) named(list string, name topology.Name) (entry, bool) {
	for i, node := range slices.Backward(at.written.Get(list).Elements()) {
		if vhost := node.Get("vhost"); node.Get("name").String() == name.Name && (vhost == nil || vhost.Text == name.Vhost) {
			return at.entry(list, i), true
		}
	}
	return entry{}, false
}

func (at *scene) add(path string, value any) {
	if set := fmt.Sprint(path, "=", value); !slices.Contains(at.sets, set) && !slices.Contains(at.Scenario.sets, set) {
		at.sets = append(at.sets, set)
	}
}

// set changes a key of the entry if that is called for.
func (e entry) set(wanted bool, key string, value any) {
	if wanted {
		e.add(e.path+"."+key, value)
	}
}

// onProducers applies to those whose messages can get to the queue, or to all if there is none.
func onProducers(change func(entry, *app.ProducerConfig)) remedy {
	return func(at *scene) {
		for i := range at.plan.Producers {
			p := &at.plan.Producers[i]
			if at.id == 0 || slices.ContainsFunc(p.Variants, func(v app.Variant) bool { return at.leadsHere(at.cast.Routes[v.Route]) }) {
				change(at.entry("producers", i), p)
			}
		}
	}
}

func (at *scene) leadsHere(route history.Route) bool {
	return slices.ContainsFunc(route, func(d history.Debt) bool { return d.Queue&history.MaxQueues == at.id })
}

func onConsumers(change func(entry, *app.ConsumerConfig)) remedy {
	return func(at *scene) {
		for i := range at.plan.Consumers {
			if c := &at.plan.Consumers[i]; c.QueueID == at.id {
				change(at.entry("consumers", i), c)
			}
		}
	}
}

// onRelays applies to every publish of every consumer, with the start of its keys.
func onRelays(change func(e entry, prefix string, route *app.Onward)) remedy {
	return func(at *scene) {
		for i := range at.plan.Consumers {
			c := &at.plan.Consumers[i]
			for _, route := range c.Routes() {
				change(at.entry("consumers", i), c.KeyOf(route)+".", route)
			}
		}
	}
}

func onQueue(change func(entry)) remedy {
	return func(at *scene) {
		if at.queue == nil {
			return
		}
		if e, found := at.named("queues", at.queue.Name); found {
			change(e)
		}
	}
}

// onPolicies applies to those that may be in force on a classic queue, where RabbitMQ still mirrors.
func onPolicies(change func(entry, *topology.Policy)) remedy {
	return func(at *scene) {
		t := at.plan.Broker.Topology
		if at.queue == nil || at.queue.Type() != topology.Classic || !t.Profile().Mirroring || at.plan.Broker.Nodes == 1 {
			return
		}
		for _, policy := range t.PoliciesOf(at.queue.Name, topology.Classic) {
			if e, found := at.named("policies", policy.Name); found && !policy.Operator {
				change(e, &policy)
			}
		}
	}
}

func together(parts ...remedy) remedy {
	return func(at *scene) {
		for _, part := range parts {
			part(at)
		}
	}
}
