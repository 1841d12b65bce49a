package topology

import (
	"maps"
	"slices"

	"github.com/warren/warren/model/amqp"
	"github.com/warren/warren/model/version"
	"github.com/warren/warren/sim/history"
)

// matcher is the bindings of one exchange, indexed as its type needs.
type matcher interface {
	add(b *Binding)
	// match appends the bindings that one of a content's routing keys satisfies, perhaps more than once.
	match(into []*Binding, routingKey string, content *amqp.Content) []*Binding
}

// The types of exchange that come from plugins.
const (
	HashExchange    = "x-consistent-hash"
	DelayedExchange = "x-delayed-message"
)

var exchangeTypes = map[string]func(*Exchange, *version.Profile) matcher{
	"direct":     func(*Exchange, *version.Profile) matcher { return directMatcher{} },
	"fanout":     func(*Exchange, *version.Profile) matcher { return &fanoutMatcher{} },
	"topic":      func(*Exchange, *version.Profile) matcher { return &topicNode{} },
	"headers":    func(_ *Exchange, p *version.Profile) matcher { return &headersMatcher{exact: p.ExactHeaderMatch} },
	HashExchange: newHashRing,
}

// ExchangeTypes lists the types of exchange that the model has.
func ExchangeTypes() []string {
	return append(slices.Sorted(maps.Keys(exchangeTypes)), DelayedExchange)
}

// IsExchangeType reports whether the model has exchanges of that type.
func IsExchangeType(name string) bool { return exchangeTypes[name] != nil || name == DelayedExchange }

func (x *Exchange) newMatcher(profile *version.Profile) matcher {
	return exchangeTypes[x.RoutesAs()](x, profile)
}

// Route is where a message goes.
type Route struct {
	Queues    []history.QueueID // in ascending order, each once
	Exchanges []Name            // those it passes through or is sent to in vain, the first included
	Delays    []Delay           // where it waits, to be routed on later
}

// Route finds the queues that a content reaches from its exchange.
func (t *Topology) Route(vhost string, content *amqp.Content) Route {
	return t.RouteFrom(Name{vhost, content.Exchange}, content)
}

// RouteFrom finds the queues that a content reaches from any exchange.
func (t *Topology) RouteFrom(exchange Name, content *amqp.Content) Route {
	route := Route{Exchanges: []Name{exchange}}
	keys := append([]string{content.RoutingKey}, content.ExtraKeys...)
	if exchange.Name == "" {
		for _, key := range keys {
			if q := t.queues[Name{exchange.Vhost, key}]; q != nil {
				route.Queues = append(route.Queues, q.ID)
			}
		}
	}
	for i := 0; i < len(route.Exchanges); i++ {
		if x := t.exchanges[route.Exchanges[i]]; x != nil {
			route.follow(x, keys, content)
		}
	}
	slices.Sort(route.Queues)
	route.Queues = slices.Compact(route.Queues)
	return route
}

func (r *Route) follow(x *exchange, keys []string, content *amqp.Content) {
	if delay, delays := x.delay(content); delays {
		r.Delays, keys = append(r.Delays, delay), nil
	}
	var matched []*Binding
	for _, key := range keys {
		matched = x.matcher.match(matched, key, content)
	}
	if len(matched) == 0 && x.alternate != nil {
		r.visit(Name{x.Vhost, *x.alternate})
	}
	for _, b := range matched {
		if b.ToExchange {
			r.visit(b.destination())
		} else {
			r.Queues = append(r.Queues, b.queue)
		}
	}
}

func (r *Route) visit(name Name) {
	if !slices.Contains(r.Exchanges, name) {
		r.Exchanges = append(r.Exchanges, name)
	}
}

// Matches reports whether a content would follow a binding that is the only one of an exchange.
func (b *Binding) Matches(x *Exchange, content *amqp.Content) bool {
	m := x.newMatcher(version.V3) // the version whose matching is the more lenient
	m.add(b)
	return slices.ContainsFunc(append([]string{content.RoutingKey}, content.ExtraKeys...), func(key string) bool {
		return len(m.match(nil, key, content)) > 0
	})
}

type directMatcher map[string][]*Binding

func (m directMatcher) add(b *Binding) { m[b.RoutingKey] = append(m[b.RoutingKey], b) }

func (m directMatcher) match(into []*Binding, routingKey string, _ *amqp.Content) []*Binding {
	return append(into, m[routingKey]...)
}

type fanoutMatcher []*Binding

func (m *fanoutMatcher) add(b *Binding) { *m = append(*m, b) }

func (m *fanoutMatcher) match(into []*Binding, _ string, _ *amqp.Content) []*Binding {
	return append(into, *m...)
}
