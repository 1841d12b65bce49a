package topology_test

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/warren/warren/model/amqp"
	"github.com/warren/warren/model/topology"
	"github.com/warren/warren/sim/history"
)

// naive routes by recursion over a flat list of bindings, and shares no code with Topology.
type naive struct {
	exchanges map[string]topology.Exchange
	queues    map[string]history.QueueID
	bindings  []topology.Binding
}

func (n naive) clone() naive {
	return naive{maps.Clone(n.exchanges), maps.Clone(n.queues), slices.Clone(n.bindings)}
}

func (n *naive) unbind(matches func(topology.Binding) bool) {
	n.bindings = slices.DeleteFunc(n.bindings, matches)
}

func (n naive) route(content *amqp.Content) []history.QueueID {
	keys := append([]string{content.RoutingKey}, content.ExtraKeys...)
	reached, visited := map[history.QueueID]bool{}, map[string]bool{}
	var visit func(name string)
	visit = func(name string) {
		x, exists := n.exchanges[name]
		if !exists || visited[name] {
			return
		}
		visited[name] = true
		matched := false
		for _, b := range n.bindings {
			if b.Source.Name != name || !slices.ContainsFunc(keys, func(key string) bool { return follows(x.Type, b, key, content.Headers) }) {
				continue
			}
			if matched = true; b.ToExchange {
				visit(b.Destination)
			} else {
				reached[n.queues[b.Destination]] = true
			}
		}
		if alternate, has := x.Arguments["alternate-exchange"].(string); has && !matched {
			visit(alternate)
		}
	}
	visit(content.Exchange)
	for name, id := range n.queues {
		if content.Exchange == "" && slices.Contains(keys, name) {
			reached[id] = true
		}
	}
	return slices.Sorted(maps.Keys(reached))
}

func follows(exchangeType string, b topology.Binding, key string, headers amqp.Table) bool {
	switch exchangeType {
	case "direct":
		return b.RoutingKey == key
	case "topic":
		return wordsMatch(words(b.RoutingKey), words(key))
	case "headers":
		return fieldsMatch(b.Arguments, headers)
	}
	return true
}

func words(key string) []string {
	if key == "" {
		return nil
	}
	return strings.Split(key, ".")
}

func wordsMatch(pattern, key []string) bool {
	switch {
	case len(pattern) == 0:
		return len(key) == 0
	case pattern[0] == "#":
		return wordsMatch(pattern[1:], key) || len(key) > 0 && wordsMatch(pattern, key[1:])
	}
	return len(key) > 0 && (pattern[0] == "*" || pattern[0] == key[0]) && wordsMatch(pattern[1:], key[1:])
}

func fieldsMatch(pattern, headers amqp.Table) bool {
	mode, _ := pattern["x-match"].(string)
	var results []bool
	for field, want := range pattern {
		if field != "x-match" && (!strings.HasPrefix(field, "x-") || strings.HasSuffix(mode, "with-x")) {
			got, present := headers[field]
			results = append(results, present && (want == nil || want == got))
		}
	}
	if strings.HasPrefix(mode, "any") {
		return slices.Contains(results, true)
	}
	return !slices.Contains(results, false)
}

func sameBinding(a topology.Binding) func(topology.Binding) bool {
	return func(b topology.Binding) bool { return reflect.DeepEqual(a, b) }
}
