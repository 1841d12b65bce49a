package topology_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/warren/warren/model/amqp"
	"github.com/warren/warren/model/topology"
	"github.com/warren/warren/model/version"
	"github.com/warren/warren/sim/history"
)

// The alphabets are tiny so that matches and cycles are common. Queues are named like keys for the default exchange.
var (
	exchangeNames = []string{"x", "y", "z", "a"}
	queueNames    = []string{"a", "b", "a.b", "b.a"}
	exchangeTypes = []string{"direct", "fanout", "topic", "headers"}

	anyKey = rapid.Map(rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b", "*", "#", ""}), 0, 4),
		func(words []string) string { return strings.Join(words, ".") })
	anyFields = rapid.MapOfN(rapid.SampledFrom([]string{"f", "g", "x-f"}), rapid.SampledFrom([]any{int64(1), "1", nil}), 0, 3)
)

func pick[T any](t *rapid.T, label string, choices ...T) T {
	return rapid.SampledFrom(choices).Draw(t, label)
}

func named(name string) topology.Name { return topology.Name{Vhost: "/", Name: name} }

func newTopology(profile *version.Profile) *topology.Topology {
	top := topology.New(profile)
	top.AddVhost("/")
	return top
}

func accepted(t rapid.TB, err *amqp.Error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// twins are a topology and its naive model, changed together.
type twins struct {
	real  *topology.Topology
	model naive
}

func (w *twins) declareExchange(t *rapid.T, name string) {
	x := topology.Exchange{Name: named(name), Type: pick(t, "type", exchangeTypes...)}
	if rapid.Bool().Draw(t, "has an alternate") {
		x.Arguments = amqp.Table{"alternate-exchange": pick(t, "alternate", append(exchangeNames, "", "missing")...)}
	}
	accepted(t, w.real.DeclareExchange(x))
	w.model.exchanges[name] = x
}

func (w *twins) declareQueue(t *rapid.T, name string) {
	id := slices.Max(append(slices.Collect(maps.Values(w.model.queues)), 0)) + 1
	accepted(t, w.real.DeclareQueue(topology.Queue{Name: named(name), ID: id}))
	w.model.queues[name] = id
}

func (w *twins) replaceExchange(t *rapid.T) {
	name := pick(t, "exchange", exchangeNames...)
	accepted(t, w.real.DeleteExchange(named(name), false))
	w.model.unbind(func(b topology.Binding) bool { return b.Source.Name == name || b.ToExchange && b.Destination == name })
	w.declareExchange(t, name)
}

func (w *twins) replaceQueue(t *rapid.T) {
	name := pick(t, "queue", queueNames...)
	w.real.DeleteQueue(named(name))
	w.model.unbind(func(b topology.Binding) bool { return !b.ToExchange && b.Destination == name })
	w.declareQueue(t, name)
}

func (w *twins) bindSeveral(t *rapid.T) {
	for range 4 {
		b := topology.Binding{
			Source: named(pick(t, "source", exchangeNames...)), Destination: pick(t, "queue", queueNames...),
			RoutingKey: anyKey.Draw(t, "key"), Arguments: anyFields.Draw(t, "fields"),
		}
		if b.ToExchange = pick(t, "to an exchange", false, false, true); b.ToExchange {
			b.Destination = pick(t, "exchange", exchangeNames...)
		}
		if mode := pick(t, "x-match", "", "all", "any", "all-with-x", "any-with-x"); mode != "" {
			b.Arguments["x-match"] = mode
		}
		accepted(t, w.real.Bind(b))
		w.model.bindings = append(w.model.bindings, b)
	}
}

func (w *twins) unbind(t *rapid.T) {
	if len(w.model.bindings) > 0 {
		b := pick(t, "binding", w.model.bindings...)
		accepted(t, w.real.Unbind(b))
		w.model.unbind(sameBinding(b))
	}
}

func (w *twins) compare(t *rapid.T) {
	content := amqp.Content{
		RoutingKey: anyKey.Draw(t, "key"), ExtraKeys: rapid.SliceOfN(anyKey, 0, 2).Draw(t, "CC"), Headers: anyFields.Draw(t, "headers"),
	}
	for _, content.Exchange = range append(exchangeNames, "", "missing") {
		if got, want := w.real.Route("/", &content).Queues, w.model.route(&content); !slices.Equal(got, want) {
			t.Fatalf("%+v goes to %v, want %v", content, got, want)
		}
	}
}

func TestRouteAgreesWithANaiveMatcher(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := &twins{newTopology(version.V4), naive{exchanges: map[string]topology.Exchange{}, queues: map[string]history.QueueID{}}}
		for i := range exchangeNames {
			w.declareExchange(t, exchangeNames[i])
			w.declareQueue(t, queueNames[i])
		}
		// Whichever of a clone and its original is set aside must not see what happens to the other.
		aside := &twins{w.real.Clone(), w.model.clone()}
		t.Repeat(map[string]func(*rapid.T){
			"bind": w.bindSeveral, "unbind": w.unbind, "replace exchange": w.replaceExchange, "replace queue": w.replaceQueue,
			"clone": func(t *rapid.T) {
				if *aside = (twins{w.real.Clone(), w.model.clone()}); rapid.Bool().Draw(t, "change the clone") {
					*w, *aside = *aside, *w
				}
			},
			"": func(t *rapid.T) {
				w.compare(t)
				aside.compare(t)
			},
		})
	})
}

func TestATopicBindingMatchesAsTheNaiveMatcherSays(t *testing.T) {
	keys := []string{""}
	for i := 0; strings.Count(keys[i], ".") < 3; i++ {
		for _, word := range []string{"a", "*", "#"} {
			keys = append(keys, strings.TrimPrefix(keys[i]+"."+word, "."))
		}
	}
	for _, pattern := range keys {
		b := topology.Binding{RoutingKey: pattern}
		for _, key := range keys {
			key = strings.ReplaceAll(key, "*", "b")
			if got := b.Matches(&topology.Exchange{Type: "topic"}, &amqp.Content{RoutingKey: key}); got != follows("topic", b, key, nil) {
				t.Fatalf("%q matches %q: got %v", pattern, key, got)
			}
		}
	}
}

func TestHeadersCompareNumbersByValue(t *testing.T) {
	b := topology.Binding{Arguments: amqp.Table{"size": int64(2)}}
	for value, want := range map[any]bool{int64(2): true, 2.0: true, 2.5: false, "2": false} {
		if got := b.Matches(&topology.Exchange{Type: "headers"}, &amqp.Content{Headers: amqp.Table{"size": value}}); got != want {
			t.Errorf("2 matches %T %v: got %v", value, value, got)
		}
	}
}

func TestATopicExchangeWithEveryShortPatternAgreesWithTheNaiveMatcher(t *testing.T) {
	top, patterns := newTopology(version.V3), []string{"a", "*", "#"}
	for i := 0; len(words(patterns[i])) < 4; i++ {
		patterns = append(patterns, patterns[i]+".a", patterns[i]+".*", patterns[i]+".#")
	}
	for i, pattern := range patterns {
		accepted(t, top.DeclareQueue(topology.Queue{Name: named(pattern), ID: history.QueueID(i + 1), Durable: true}))
		accepted(t, top.Bind(topology.Binding{Source: named("amq.topic"), Destination: pattern, RoutingKey: pattern}))
	}
	rapid.Check(t, func(t *rapid.T) {
		key := anyKey.Draw(t, "key")
		var want []history.QueueID
		for i, pattern := range patterns {
			if wordsMatch(words(pattern), words(key)) {
				want = append(want, history.QueueID(i+1))
			}
		}
		if got := top.Route("/", &amqp.Content{Exchange: "amq.topic", RoutingKey: key}).Queues; !slices.Equal(got, want) {
			t.Fatalf("reaches %v, want %v", got, want)
		}
	})
}
