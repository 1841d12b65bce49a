package topology

import (
	"slices"

	"github.com/warren/warren/model/amqp"
	"github.com/warren/warren/sim/history"
)

// matcher is the bindings of one exchange, indexed as its type needs.
type matcher interface {
	add(b *Binding)
	// match appends the bindings that a routing key and headers satisfy, perhaps more than once.
	match(into []*Binding, routingKey string, headers amqp.Table) []*Binding
}

var exchangeTypes = map[string]func() matcher{
	"direct":  func() matcher { return directMatcher{} },
	"fanout":  func() matcher { return &fanoutMatcher{} },
	"topic":   func() matcher { return &topicNode{} },
	"headers": func() matcher { return &headersMatcher{} },
}

// IsExchangeType reports whether the model has exchanges of that type.
func IsExchangeType(name string) bool { return exchangeTypes[name] != nil }

// Route is where a message goes.
type Route struct {
	Queues    []history.QueueID // in ascending order, each once
	Exchanges []Name            // those it passes through or is sent to in vain, the first included
}

// Route finds the queues that a content reaches from its exchange.
func (t *Topology) Route(vhost string, content *amqp.Content) Route {
	route := Route{Exchanges: []Name{{vhost, content.Exchange}}}
	keys := append([]string{content.RoutingKey}, content.ExtraKeys...)
	if content.Exchange == "" {
		for _, key := range keys {
			if q := t.queues[Name{vhost, key}]; q != nil {
				route.Queues = append(route.Queues, q.ID)
			}
		}
	}
	for i := 0; i < len(route.Exchanges); i++ {
		if x := t.exchanges[route.Exchanges[i]]; x != nil {
			route.follow(x, keys, content.Headers)
		}
	}
	slices.Sort(route.Queues)
	route.Queues = slices.Compact(route.Queues)
	return route
}

func (r *Route) follow(x *exchange, keys []string, headers amqp.Table) {
	var matched []*Binding
	for _, key := range keys {
		matched = x.matcher.match(matched, key, headers)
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

// Matches reports whether a content would follow a binding from an exchange of that type.
func (b *Binding) Matches(exchangeType string, content *amqp.Content) bool {
	m := exchangeTypes[exchangeType]()
	m.add(b)
	return slices.ContainsFunc(append([]string{content.RoutingKey}, content.ExtraKeys...), func(key string) bool {
		return len(m.match(nil, key, content.Headers)) > 0
	})
}

type directMatcher map[string][]*Binding

func (m directMatcher) add(b *Binding) { m[b.RoutingKey] = append(m[b.RoutingKey], b) }

func (m directMatcher) match(into []*Binding, routingKey string, _ amqp.Table) []*Binding {
	return append(into, m[routingKey]...)
}

type fanoutMatcher []*Binding

func (m *fanoutMatcher) add(b *Binding) { *m = append(*m, b) }

func (m *fanoutMatcher) match(into []*Binding, _ string, _ amqp.Table) []*Binding {
	return append(into, *m...)
}
