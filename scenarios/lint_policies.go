package scenarios

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/warren/warren/model/amqp"
	"github.com/warren/warren/model/topology"
	"github.com/warren/warren/scenarios/document"
)

// setback is one way in which a policy does not simply apply.
type setback struct {
	rule   Rule
	policy *topology.Policy
	cause  string
}

// standings is how the policies fare over all queues and exchanges.
type standings struct {
	*linter
	applies  map[*topology.Policy]bool
	setbacks []setback
	where    map[setback][]string
	harmful  map[setback]bool // it is a finding even if the policy applies elsewhere
}

func (l *linter) policyAt(p *topology.Policy, keys ...string) document.Position {
	return l.policies[entryKey{p.Name, p.Operator}].At(keys...)
}

func (l *linter) checkPolicies() {
	s := &standings{linter: l, applies: map[*topology.Policy]bool{}, where: map[setback][]string{}, harmful: map[setback]bool{}}
	for _, operator := range []bool{false, true} {
		for _, q := range l.topology.Queues() {
			s.enter(q.Name, q.Type(), operator)
		}
		for _, x := range l.file.Exchanges {
			s.enter(keyOf(x.Source, l.file.Vhost).name, "exchange", operator)
		}
	}
	for _, b := range s.setbacks {
		if s.harmful[b] || !s.applies[b.policy] {
			l.report(b.rule, l.policyAt(b.policy), "policy", b.policy.Name, "policy %q "+b.rule.onPolicy(), l.label(b.policy.Name), firstFew(s.where[b]), b.cause)
		}
	}
}

// onPolicy returns a format for where a setback happens, and its cause.
func (r Rule) onPolicy() string {
	switch r {
	case HiddenPolicy:
		return "does nothing for %s: %s has a higher priority, and policies never merge"
	case TiedPolicies:
		return "has the same priority on %s as %s, so chance decides which one applies"
	}
	return "is skipped whole for %s: %s"
}

// meaning returns the part of a policy that means something to an exchange, or to a queue.
func meaning(p *topology.Policy, kind string) amqp.Table {
	part := maps.Clone(p.Definition)
	maps.DeleteFunc(part, func(key string, _ any) bool { return (key == "alternate-exchange") != (kind == "exchange") })
	if len(part) == 0 {
		return nil
	}
	return part
}

func (s *standings) enter(name topology.Name, kind string, operator bool) {
	contest := s.topology.Contest(name, kind, operator)
	note := func(rule Rule, p *topology.Policy, cause string, harmful bool) {
		b := setback{rule, p, cause}
		if s.where[b] == nil {
			s.setbacks = append(s.setbacks, b)
		}
		s.where[b], s.harmful[b] = append(s.where[b], strconv.Quote(s.label(name))), s.harmful[b] || harmful
	}
	for i, p := range contest.Winners {
		s.applies[p] = s.applies[p] || meaning(p, kind) != nil
		for _, other := range contest.Winners[:i] {
			if !reflect.DeepEqual(meaning(p, kind), meaning(other, kind)) {
				note(TiedPolicies, p, strconv.Quote(other.Name.Name), true)
			}
		}
	}
	// To override a policy on some queues is usual. To lose mirroring that way is the well-known accident.
	for _, p := range contest.Hidden {
		if winner := contest.Winners[0]; meaning(p, kind) != nil {
			note(HiddenPolicy, p, strconv.Quote(winner.Name.Name), kind != "exchange" && p.Definition.Has("ha-mode") && !winner.Definition.Has("ha-mode"))
		}
	}
	for _, p := range contest.Skipped {
		if len(contest.Winners) == 0 || contest.Winners[0].Priority <= p.Priority {
			unsupported, missed := s.skippedKeys(p, name)
			note(SkippedPolicy, p, fmt.Sprintf("a %s queue does not support %s", kind, strings.Join(unsupported, ", ")), missed)
		}
	}
}

// skippedKeys returns those that make a queue skip a policy, and whether it thereby goes without one that it could use.
func (s *standings) skippedKeys(p *topology.Policy, name topology.Name) (unsupported []string, missed bool) {
	q, _ := s.topology.Queue(name)
	for _, key := range slices.Sorted(maps.Keys(meaning(p, q.Type()))) {
		switch {
		case slices.Contains(s.topology.Unsupported(q.Type()), key):
			unsupported = append(unsupported, key)
		case !strings.HasPrefix(key, "ha-") && key != "queue-version":
			missed = missed || s.topology.Asked(q, key) == nil
		}
	}
	return unsupported, missed
}
