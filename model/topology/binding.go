package topology

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/warren/warren/model/amqp"
	"github.com/warren/warren/model/version"
	"github.com/warren/warren/sim/history"
)

// Binding leads from an exchange to a queue or to another exchange.
type Binding struct {
	Source      Name
	Destination string
	ToExchange  bool
	RoutingKey  string
	Arguments   amqp.Table

	queue history.QueueID
	idle  bool // it has no share of a hash ring, which has one binding for each destination
}

func (b *Binding) destination() Name { return Name{b.Source.Vhost, b.Destination} }

// identity tells apart the bindings of one exchange.
type identity struct {
	destination, routingKey, arguments string
	toExchange                         bool
}

func (b *Binding) identity() identity {
	id := identity{destination: b.Destination, routingKey: b.RoutingKey, toExchange: b.ToExchange}
	if len(b.Arguments) > 0 {
		id.arguments = typedFields(b.Arguments)
	}
	return id
}

// typedFields writes a table so that even one number in two widths differs, as it does to RabbitMQ.
func typedFields(table amqp.Table) string {
	var text strings.Builder
	for _, key := range slices.Sorted(maps.Keys(table)) {
		fmt.Fprintf(&text, "%q %T %#[2]v;", key, table[key])
	}
	return text.String()
}

func (b *Binding) leadsWith(other *Binding) bool {
	return b.Destination == other.Destination && b.ToExchange == other.ToExchange
}

// exchange is an exchange with its bindings, which never change and so are shared between clones.
type exchange struct {
	Exchange
	profile   *version.Profile
	alternate *string
	bindings  []*Binding
	bound     map[identity]bool
	matcher   matcher
}

func (x *exchange) add(b *Binding) {
	if x.bound == nil {
		x.bound = map[identity]bool{}
	}
	if id := b.identity(); !x.bound[id] {
		x.bound[id] = true
		x.bindings = append(x.bindings, b)
		x.matcher.add(b)
	}
}

func (x *exchange) rebuild(bindings []*Binding) {
	x.bindings, x.bound, x.matcher = nil, nil, x.newMatcher(x.profile)
	for _, b := range bindings {
		x.add(b)
	}
}

// unbind removes some of an exchange's bindings, and an auto-delete exchange with its last.
func (t *Topology) unbind(x *exchange, matches func(*Binding) bool) {
	first := slices.IndexFunc(x.bindings, matches)
	if first < 0 {
		return
	}
	gone := x.bindings[first]
	kept := slices.DeleteFunc(x.bindings, matches)
	for i, b := range kept {
		if x.RoutesAs() == HashExchange && b.leadsWith(gone) { // the destination leaves the ring, whatever else binds it
			kept[i] = new(*b)
			kept[i].idle = true
		}
	}
	if x.rebuild(kept); x.AutoDelete && len(kept) == 0 {
		t.removeExchange(x.Name)
	}
}

// CheckBinding says what Bind would make of a binding.
func (t *Topology) CheckBinding(b *Binding) *amqp.Error {
	if b.involvesDefaultExchange() {
		return ErrDefaultExchange
	}
	x, err := t.Exchange(b.Source)
	if err != nil {
		return err
	}
	if b.ToExchange {
		_, err = t.Exchange(b.destination())
	} else {
		_, err = t.Queue(b.destination())
	}
	switch kind := x.RoutesAs(); {
	case err != nil:
		return err
	case kind == "headers":
		return checkArguments("a binding of "+x.Describe("exchange"), b.Arguments, headersBindingArguments)
	case kind == HashExchange && b.weight() < 1:
		return amqp.Errorf(amqp.PreconditionFailed, "a binding key of %s must be a weight above 0, not %q", x.Describe("exchange"), b.RoutingKey)
	}
	return nil
}

// Bind adds a binding, unless it exists.
func (t *Topology) Bind(b Binding) *amqp.Error {
	if err := t.CheckBinding(&b); err != nil {
		return err
	}
	if !b.ToExchange {
		b.queue = t.queues[b.destination()].ID
	}
	t.exchanges[b.Source].add(&b)
	return nil
}

// Binds reports whether a binding exists.
func (t *Topology) Binds(b *Binding) bool {
	x := t.exchanges[b.Source]
	return x != nil && x.bound[b.identity()]
}

// Unbind removes a binding, if it exists.
func (t *Topology) Unbind(b Binding) *amqp.Error {
	if b.involvesDefaultExchange() {
		return ErrDefaultExchange
	}
	if x, id := t.exchanges[b.Source], b.identity(); x != nil {
		t.unbind(x, func(other *Binding) bool { return other.leadsWith(&b) && other.identity() == id })
	}
	return nil
}

func (b *Binding) involvesDefaultExchange() bool {
	return b.Source.Name == "" || b.ToExchange && b.Destination == ""
}

func (t *Topology) unbindAll(matches func(*Binding) bool) {
	for _, x := range t.exchanges {
		t.unbind(x, matches)
	}
}
