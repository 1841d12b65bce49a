package topology

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/warren/warren/model/amqp"
	"github.com/warren/warren/sim/history"
)

// Way is a chain of bindings from an exchange to a queue, which some message can follow.
type Way struct {
	Queue    history.QueueID
	Fallback bool // it leaves an exchange that has bindings by its alternate
	Delayed  bool
	Hashed   bool

	keys        []Keys
	headers     []amqp.Table // the arguments of its headers bindings
	hashHeaders []string
}

// Ways runs routing backwards: it finds how messages with one of the keys, and any headers, can get from an exchange
// to queues. It finds none from the default exchange for a pattern.
func (t *Topology) Ways(from Name, keys Keys) []Way {
	if from.Name == "" {
		if q := t.queues[Name{from.Vhost, keys.Text}]; q != nil && !keys.IsPattern {
			return []Way{{Queue: q.ID, keys: []Keys{keys}}}
		}
		return nil
	}
	search := waySearch{topology: t, visits: map[Name]int{}, inside: map[Name]bool{}}
	search.enter(from, Way{keys: []Keys{keys}})
	return search.found
}

type waySearch struct {
	topology *Topology
	visits   map[Name]int
	inside   map[Name]bool
	found    []Way
}

func (s *waySearch) enter(name Name, way Way) {
	const mostVisits = 64 // a mesh of exchanges has exponentially many chains
	x := s.topology.exchanges[name]
	if x == nil || s.inside[name] || s.visits[name] == mostVisits {
		return
	}
	s.visits[name]++
	s.inside[name] = true
	defer delete(s.inside, name)
	way.Delayed, way.Hashed = way.Delayed || x.Type == DelayedExchange, way.Hashed || x.RoutesAs() == HashExchange
	if header, ok := x.Arguments["hash-header"].(string); ok {
		way.hashHeaders = append(slices.Clip(way.hashHeaders), header)
	}
	bindings, certain := x.candidates(way.keys)
	for _, b := range bindings {
		switch next, possible := way.through(x, b); {
		case !possible:
		case b.ToExchange:
			s.enter(b.destination(), next)
		default:
			next.Queue = b.queue
			s.found = append(s.found, next)
		}
	}
	if x.alternate != nil && (!certain || len(bindings) == 0) {
		way.Fallback = way.Fallback || len(bindings) > 0
		s.enter(Name{name.Vhost, *x.alternate}, way)
	}
}

// candidates returns the bindings that a message with such a key may follow, and whether it must follow one.
func (x *exchange) candidates(sets []Keys) (bindings []*Binding, certain bool) {
	kind := x.RoutesAs()
	if i := slices.IndexFunc(sets, func(k Keys) bool { return !k.IsPattern }); i >= 0 && (kind == "direct" || kind == "topic") {
		return x.matcher.match(nil, sets[i].Text, nil), true
	}
	return x.bindings, kind == "fanout" || kind == HashExchange
}

func (w Way) through(x *exchange, b *Binding) (Way, bool) {
	switch x.RoutesAs() {
	case "headers":
		w.headers = append(slices.Clip(w.headers), b.Arguments)
	case "direct", "topic":
		if slices.ContainsFunc(w.keys, func(k Keys) bool { return startsApart(k.Text, b.RoutingKey) }) {
			return w, false
		}
		w.keys = append(slices.Clip(w.keys), x.keys(b))
		_, possible := commonKey(w.keys, "")
		return w, possible
	}
	return w, true
}

// Example returns a routing key and headers for the way, with the filler wherever any text will do, and in whatever is
// hashed. Bindings can ask for headers that contradict each other, so only routing the example proves the way.
func (w *Way) Example(filler string) (key string, headers amqp.Table) {
	key, _ = commonKey(w.keys, filler)
	headers = amqp.Table{}
	for _, wantsOne := range []bool{false, true} { // those that leave no choice go first
		for _, pattern := range w.headers {
			if one, withX := matchMode(pattern); one == wantsOne {
				addHeaders(headers, pattern, wantsOne, withX)
			}
		}
	}
	for _, name := range w.hashHeaders {
		if !headers.Has(name) {
			headers[name] = nil
		}
	}
	for name, value := range headers {
		if value == nil {
			headers[name] = filler
		}
	}
	return key, headers
}

// addHeaders keeps the values that are there already.
func addHeaders(headers, pattern amqp.Table, wantsOne, withX bool) {
	for _, name := range slices.Sorted(maps.Keys(pattern)) {
		if isCompared(name, withX) && headers[name] == nil {
			if headers[name] = pattern[name]; wantsOne {
				return
			}
		}
	}
}

// ArrivalKeys returns, for each queue that has bindings, the routing keys that those let through.
func (t *Topology) ArrivalKeys() map[history.QueueID][]Keys {
	arriving := map[history.QueueID][]Keys{}
	for _, x := range t.Exchanges() {
		for _, b := range t.Bindings(x.Name) {
			if keys := x.keys(b); !b.ToExchange && !slices.Contains(arriving[b.queue], keys) {
				arriving[b.queue] = append(arriving[b.queue], keys)
			}
		}
	}
	return arriving
}

// Exchanges returns every exchange, in order of vhost and name.
func (t *Topology) Exchanges() []*Exchange {
	var all []*Exchange
	for _, x := range t.exchanges {
		all = append(all, &x.Exchange)
	}
	slices.SortFunc(all, func(a, b *Exchange) int {
		return cmp.Or(strings.Compare(a.Vhost, b.Vhost), strings.Compare(a.Name.Name, b.Name.Name))
	})
	return all
}

// Bindings returns those from an exchange that exists. The caller must not change them.
func (t *Topology) Bindings(from Name) []*Binding { return t.exchanges[from].bindings }

// Alternate returns the alternate of an exchange that exists, if it names one.
func (t *Topology) Alternate(of Name) (Name, bool) {
	if alternate := t.exchanges[of].alternate; alternate != nil {
		return Name{of.Vhost, *alternate}, true
	}
	return Name{}, false
}
