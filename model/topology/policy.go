package topology

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/warren/warren/model/amqp"
)

// Policy gives settings to the queues or exchanges whose names match.
type Policy struct {
	Name
	Pattern    string
	ApplyTo    string // one of PolicyTargets; empty means all
	Priority   int64
	Definition amqp.Table
	Operator   bool // an operator policy, which applies on top of the other
}

// PolicyTargets lists the values of apply-to.
var PolicyTargets = []string{"all", "queues", "exchanges", "classic_queues", "quorum_queues", "streams"}

type policy struct {
	Policy
	matches func(name string) bool
}

// SetPolicy adds a policy, or replaces the one of that name.
func (t *Topology) SetPolicy(p Policy) error {
	if p.ApplyTo = cmp.Or(p.ApplyTo, "all"); !slices.Contains(PolicyTargets, p.ApplyTo) {
		return fmt.Errorf("policy '%s' has apply-to '%s', which must be one of %s", p.Name.Name, p.ApplyTo, strings.Join(PolicyTargets, ", "))
	}
	if err := t.checkDefinition(&p); err != nil {
		return err
	}
	matches, err := compilePattern(p.Pattern)
	if err != nil {
		return fmt.Errorf("the pattern of policy '%s' %w", p.Name.Name, err)
	}
	sameName := func(old *policy) bool { return old.Name == p.Name && old.Operator == p.Operator }
	replaces := slices.ContainsFunc(t.policies, sameName)
	var affected []Name
	for _, name := range slices.Concat(slices.Collect(maps.Keys(t.queues)), slices.Collect(maps.Keys(t.exchanges))) {
		if name.Vhost == p.Vhost && (replaces || matches(name.Name)) { // the old pattern may have matched anything
			affected = append(affected, name)
		}
	}
	added := &policy{p, matches}
	t.policies = append(slices.DeleteFunc(t.policies, sameName), added)
	for _, name := range affected {
		if x := t.exchanges[name]; x != nil && (replaces || !t.isBeaten(added, name, "exchange")) {
			t.resolveExchange(x)
		}
		if q := t.queues[name]; q != nil && (replaces || !t.isBeaten(added, name, q.Type())) {
			t.addQueue(q.Queue)
		}
	}
	return nil
}

// isBeaten reports whether an earlier policy keeps the latest from changing anything. It stops at the first.
func (t *Topology) isBeaten(latest *policy, name Name, kind string) bool {
	return slices.ContainsFunc(t.policies, func(p *policy) bool {
		return p != latest && p.Vhost == name.Vhost && p.Operator == latest.Operator && p.Priority >= latest.Priority &&
			t.appliesTo(p, kind) && p.matches(name.Name)
	})
}

func (t *Topology) checkDefinition(p *Policy) error {
	owner := fmt.Sprintf("policy '%s'", p.Name.Name)
	if err := checkArguments(owner, p.Definition, policyKeys); err != nil {
		return fmt.Errorf("%s", err.Reason)
	}
	for _, key := range slices.Sorted(maps.Keys(p.Definition)) {
		switch {
		case !strings.HasPrefix(key, "ha-"):
		case !t.profile.Mirroring:
			return fmt.Errorf("%s has %s, which RabbitMQ %s refuses: mirroring ended with 3.13", owner, key, t.profile.Name)
		case p.Definition["ha-mode"] == nil:
			return fmt.Errorf("%s has %s without ha-mode, which RabbitMQ refuses", owner, key)
		}
	}
	switch params := p.Definition["ha-params"]; p.Definition["ha-mode"] {
	case "all":
		if params != nil {
			return fmt.Errorf("%s has ha-params with ha-mode all, which RabbitMQ refuses", owner)
		}
	case "exactly":
		if positive(params) != "" {
			return fmt.Errorf("%s has ha-mode exactly, so ha-params must be a number of copies", owner)
		}
	case "nodes":
		if len(p.Definition.Strings("ha-params")) == 0 {
			return fmt.Errorf("%s has ha-mode nodes, so ha-params must be a list of nodes", owner)
		}
	}
	return nil
}

func (t *Topology) resolveAll() {
	for _, x := range t.exchanges {
		t.resolveExchange(x)
	}
	for _, q := range t.Queues() {
		t.addQueue(*q)
	}
}

// contenders returns the policies of the highest priority that apply. RabbitMQ leaves a tie to chance.
func (t *Topology) contenders(name Name, kind string, operator bool) []*policy {
	var best []*policy
	for _, p := range t.policies {
		if p.Vhost != name.Vhost || p.Operator != operator || !t.appliesTo(p, kind) ||
			len(best) > 0 && p.Priority < best[0].Priority {
			continue
		}
		if !p.matches(name.Name) {
			continue
		}
		if len(best) > 0 && p.Priority > best[0].Priority {
			best = nil
		}
		best = append(best, p)
	}
	return best
}

// appliesTo takes "exchange" or a type of queue.
func (t *Topology) appliesTo(p *policy, kind string) bool {
	return p.isFor(kind) && !slices.ContainsFunc(t.Unsupported(kind), p.Definition.Has)
}

func (p *policy) isFor(kind string) bool {
	if kind == "exchange" {
		return p.ApplyTo == "all" || p.ApplyTo == "exchanges"
	}
	return p.ApplyTo == "all" || p.ApplyTo == "queues" || strings.HasPrefix(p.ApplyTo, kind)
}

// Unsupported returns the keys that make a type of queue skip the whole of a policy.
func (t *Topology) Unsupported(kind string) []string {
	if kind == Classic {
		return t.profile.NotForClassic
	}
	return queueTypes[kind].unsupportedPolicy
}

// Contest is what becomes of the policies whose pattern and apply-to match one queue or exchange.
type Contest struct {
	Winners []*Policy // more than one is a tie
	Hidden  []*Policy // by a higher priority
	Skipped []*Policy // for a key that the type of queue does not support
}

// Contest takes "exchange" or a type of queue. Operator policies compete only with one another.
func (t *Topology) Contest(name Name, kind string, operator bool) Contest {
	var c Contest
	winners := t.contenders(name, kind, operator)
	for _, p := range t.policies {
		if p.Vhost != name.Vhost || p.Operator != operator || !p.isFor(kind) {
			continue
		}
		switch {
		case !p.matches(name.Name):
		case slices.Contains(winners, p):
			c.Winners = append(c.Winners, &p.Policy)
		case t.appliesTo(p, kind):
			c.Hidden = append(c.Hidden, &p.Policy)
		default:
			c.Skipped = append(c.Skipped, &p.Policy)
		}
	}
	return c
}

// Asked returns what a queue's arguments or policies say for a policy's key, whether or not that takes effect.
func (t *Topology) Asked(q *Queue, key string) any {
	return sources{q.Arguments, t.definition(q.Name, q.Type(), false), t.definition(q.Name, q.Type(), true)}.first(key)
}

func (t *Topology) definition(name Name, kind string, operator bool) amqp.Table {
	if best := t.contenders(name, kind, operator); len(best) > 0 {
		return t.understood(best[0].Definition)
	}
	return nil
}

// PoliciesOf returns the policies that may be in force on an exchange (kind "exchange") or a queue of a type.
func (t *Topology) PoliciesOf(name Name, kind string) []Policy {
	var found []Policy
	for _, p := range slices.Concat(t.contenders(name, kind, false), t.contenders(name, kind, true)) {
		found = append(found, p.Policy)
	}
	return found
}

// TiedPolicies returns the names of the policies that tie with another on some queue or exchange.
func (t *Topology) TiedPolicies() []Name {
	tied := map[*policy]bool{}
	note := func(name Name, kind string) {
		for _, operator := range []bool{false, true} {
			if best := t.contenders(name, kind, operator); len(best) > 1 {
				for _, p := range best {
					tied[p] = true
				}
			}
		}
	}
	for name, q := range t.queues {
		note(name, q.Type())
	}
	for name := range t.exchanges {
		note(name, "exchange")
	}
	var names []Name
	for _, p := range t.policies {
		if tied[p] {
			names = append(names, p.Name)
		}
	}
	return names
}

// Preferring returns a copy in which these policies, in this order, win their ties.
func (t *Topology) Preferring(winners []Name) *Topology {
	rank := func(p *policy) int {
		if i := slices.Index(winners, p.Name); i >= 0 {
			return i
		}
		return len(winners)
	}
	clone := t.Clone()
	slices.SortStableFunc(clone.policies, func(a, b *policy) int { return rank(a) - rank(b) })
	clone.resolveAll()
	return clone
}
