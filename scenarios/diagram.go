package scenarios

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/warren/warren/model/amqp"
	"github.com/warren/warren/model/app"
	"github.com/warren/warren/model/topology"
	"github.com/warren/warren/reports"
	"github.com/warren/warren/reports/phrase"
	"github.com/warren/warren/sim/history"
)

// sketch gathers a diagram of what the workload's messages can get to.
type sketch struct {
	*Scenario
	reports.Diagram
	topology *topology.Topology
	parts    map[reports.Part]int
	reached  map[topology.Name][]*amqp.Content // exchanges, with what gets there
}

func (s *Scenario) diagram() *reports.Diagram {
	k := &sketch{Scenario: s, topology: s.plan.Broker.Topology, parts: map[reports.Part]int{}, reached: map[topology.Name][]*amqp.Content{}}
	for i := range s.originations {
		for name, contents := range s.pathsOf(k.topology, &s.originations[i]).exchanges {
			k.reached[name] = append(k.reached[name], contents...)
		}
	}
	for i := range s.plan.Producers {
		p := &s.plan.Producers[i]
		from := k.part("producer", p.Name, "confirm: "+string(p.Confirm), phrase.When(p.Outbox != nil, "outbox"), phrase.When(p.RPC != nil, "RPC"))
		for _, v := range p.Variants {
			k.publish(from, p.Vhost, v.Content.Exchange, v.Content.RoutingKey, false)
		}
	}
	for _, name := range slices.SortedFunc(maps.Keys(k.reached), func(a, b topology.Name) int {
		return cmp.Or(cmp.Compare(a.Vhost, b.Vhost), cmp.Compare(a.Name, b.Name))
	}) {
		k.addBindings(name)
	}
	for _, id := range s.busyQueues {
		if q, settings := k.topology.QueueByID(id); settings.DeadLetterExchange != nil {
			k.publish(k.queue(id), q.Vhost, *settings.DeadLetterExchange, *cmp.Or(settings.DeadLetterRoutingKey, &q.Name.Name), true)
		}
	}
	for i := range s.plan.Consumers {
		k.addConsumer(&s.plan.Consumers[i])
	}
	return &k.Diagram
}

func (k *sketch) part(kind, name string, details ...string) int {
	p := reports.Part{Kind: kind, Name: name, Detail: strings.Join(slices.DeleteFunc(details, func(d string) bool { return d == "" }), ", ")}
	if _, known := k.parts[p]; !known {
		k.parts[p], k.Parts = len(k.Parts), append(k.Parts, p)
	}
	return k.parts[p]
}

// link joins the labels of those that have the same ends, up to a few.
func (k *sketch) link(from, to int, label string, dead bool) {
	switch i := slices.IndexFunc(k.Links, func(l reports.Link) bool { return l.From == from && l.To == to && l.Dead == dead }); {
	case i < 0:
		k.Links = append(k.Links, reports.Link{From: from, To: to, Label: label, Dead: dead})
	case len(k.Links[i].Label) < 100 && !strings.Contains(k.Links[i].Label, label):
		k.Links[i].Label += ", " + label
	}
}

func (k *sketch) queue(id history.QueueID) int {
	q, settings := k.topology.QueueByID(id)
	kind := q.Type()
	if settings.Mirroring.Mode != "" {
		kind = "mirrored"
	}
	return k.part("queue", k.cast.Queues[id], kind,
		phrase.When(!q.Durable, "transient"), phrase.When(settings.TTL != amqp.Forever, "TTL "+settings.TTL.String()))
}

func (k *sketch) exchange(name topology.Name) int {
	kind := "missing"
	if x, _ := k.topology.Exchange(name); x != nil {
		kind = x.Type
	}
	return k.part("exchange", queueLabel(k.written.Get("vhost").String(), name.Vhost, name.Name), kind+" exchange")
}

// publish leaves the default exchange out, and goes straight to the queue.
func (k *sketch) publish(from int, vhost, exchange, key string, dead bool) {
	switch q, _ := k.topology.Queue(topology.Name{Vhost: vhost, Name: key}); {
	case exchange != "":
		name := topology.Name{Vhost: vhost, Name: exchange}
		label := key
		if dead {
			label = "dead letters"
		}
		k.link(from, k.exchange(name), label, dead)
	case q != nil:
		k.link(from, k.queue(q.ID), phrase.When(dead, "dead letters"), dead)
	}
}

func (k *sketch) addBindings(name topology.Name) {
	x, _ := k.topology.Exchange(name)
	if x == nil || name.Name == "" {
		return
	}
	for _, b := range k.topology.Bindings(name) {
		to := topology.Name{Vhost: name.Vhost, Name: b.Destination}
		switch q, _ := k.topology.Queue(to); {
		case !slices.ContainsFunc(k.reached[name], func(content *amqp.Content) bool { return b.Matches(x, content) }):
		case b.ToExchange:
			k.link(k.exchange(name), k.exchange(to), b.RoutingKey, false)
		case q != nil:
			k.link(k.exchange(name), k.queue(q.ID), b.RoutingKey, false)
		}
	}
	if alternate, has := k.topology.Alternate(name); has && k.reached[alternate] != nil {
		k.link(k.exchange(name), k.exchange(alternate), "unroutable", true)
	}
}

func (k *sketch) addConsumer(c *app.ConsumerConfig) {
	name := c.Name + phrase.When(c.Instances > 1, fmt.Sprint(" ×", c.Instances))
	part := k.part("consumer", name, "ack: "+string(c.Ack), phrase.When(c.Idempotency != app.NoStrategy, string(c.Idempotency)))
	k.link(k.queue(c.QueueID), part, "", false)
	for _, route := range c.Routes() {
		if !route.Reply {
			k.publish(part, c.Vhost, route.Exchange, *cmp.Or(route.RoutingKey, new(string)), route == c.ErrorRoute)
		}
	}
}
