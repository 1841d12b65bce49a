package topology

import (
	"fmt"
	"slices"

	"github.com/warren/warren/model/amqp"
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
		id.arguments = fmt.Sprintf("%#v", b.Arguments) // fmt sorts a map's keys
	}
	return id
}

// exchange is an exchange with its bindings, which never change and so are shared between clones.
type exchange struct {
	Exchange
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
	x.bindings, x.bound, x.matcher = nil, nil, exchangeTypes[x.Type]()
	for _, b := range bindings {
		x.add(b)
	}
}

func (x *exchange) remove(matches func(*Binding) bool) {
	if slices.ContainsFunc(x.bindings, matches) {
		x.rebuild(slices.DeleteFunc(x.bindings, matches))
	}
}

// Bind adds a binding, unless it exists.
func (t *Topology) Bind(b Binding) *amqp.Error {
	if b.involvesDefaultExchange() {
		return errDefaultExchange
	}
	if _, err := t.Exchange(b.Source); err != nil {
		return err
	}
	if b.ToExchange {
		if _, err := t.Exchange(b.destination()); err != nil {
			return err
		}
	} else {
		q, err := t.Queue(b.destination())
		if err != nil {
			return err
		}
		b.queue = q.ID
	}
	x := t.exchanges[b.Source]
	if x.Type == "headers" {
		if err := checkArguments("a binding of "+x.Describe("exchange"), b.Arguments, headersBindingArguments); err != nil {
			return err
		}
	}
	x.add(&b)
	return nil
}

// Unbind removes a binding, if it exists.
func (t *Topology) Unbind(b Binding) *amqp.Error {
	if b.involvesDefaultExchange() {
		return errDefaultExchange
	}
	if x, id := t.exchanges[b.Source], b.identity(); x != nil {
		x.remove(func(other *Binding) bool { return other.identity() == id })
	}
	return nil
}

func (b *Binding) involvesDefaultExchange() bool {
	return b.Source.Name == "" || b.ToExchange && b.Destination == ""
}

func (t *Topology) unbindAll(matches func(*Binding) bool) {
	for _, x := range t.exchanges {
		x.remove(matches)
	}
}
