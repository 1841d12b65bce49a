package scenarios

import (
	"slices"
	"time"

	"github.com/warren/warren/model/amqp"
	"github.com/warren/warren/model/app"
	"github.com/warren/warren/model/fault"
	"github.com/warren/warren/model/topology"
	"github.com/warren/warren/model/trap"
	"github.com/warren/warren/scenarios/document"
	"github.com/warren/warren/sim/history"
)

// Limits on a workload.
const (
	maxMessages = 20_000_000 // and keys, over all producers
	maxClients  = 10_000
)

// party is a producer or a consumer, as a target of faults.
type party struct {
	name    string
	role    fault.Targets
	clients []history.ClientID
	names   []string // of those
	sites   []trap.Site
	real    bool // it is played by a Program
}

func (p *party) roleName() string {
	if p.role == fault.Producers {
		return "producer"
	}
	return "consumer"
}

// addParty checks what producers and consumers have in common, and puts the instances in the cast.
func (c *compiler) addParty(source *document.Node, config *app.ClientConfig, p party, group int, instances []string) error {
	if config.Name == "" {
		return source.Errorf("this %s needs a name", p.roleName())
	}
	if slices.ContainsFunc(c.parties, func(other party) bool { return other.name == p.name && other.role == p.role }) {
		return source.At("name").Errorf("two %ss are named %q", p.roleName(), p.name)
	}
	if len(c.cast.Clients)+len(instances) > maxClients+1 {
		return source.Errorf("a scenario can have at most %d producers and instances of consumers", maxClients)
	}
	for _, name := range instances {
		p.clients = append(p.clients, history.ClientID(len(c.cast.Clients)))
		c.cast.Clients = append(c.cast.Clients, history.Client{Name: name, Group: group})
	}
	p.names = instances
	c.parties = append(c.parties, p)
	name, err := c.nameIn(source, config.Vhost, "")
	config.Vhost = name.Vhost
	if config.Heartbeat != 0 {
		err = firstError(err, within(source, "heartbeat", config.Heartbeat, time.Second, 65535*time.Second))
	}
	return firstError(err, c.checkNode(source, "node", config.Node),
		within(source, "reconnect_delay", config.ReconnectDelay, time.Millisecond, day))
}

// checkAddress also has the client declare the exchange, if that can vanish.
func (c *compiler) checkAddress(source *document.Node, address *app.Address, client *app.ClientConfig) error {
	x, err := c.findExchange(source.At("exchange"), topology.Name{Vhost: client.Vhost, Name: address.Exchange})
	switch {
	case err != nil:
		return err
	case x.Internal:
		return source.At("exchange").Errorf("%s is internal, so no client may publish to it", x.Describe("exchange"))
	case !slices.ContainsFunc(client.Declarations, func(f amqp.Frame) bool { return f.Method == amqp.ExchangeDeclare && f.Args.Exchange == x.Name.Name }):
		client.Declarations = append(client.Declarations, redeclareExchange(x)...)
	}
	return firstConflict(source,
		conflict{address.Expiration != nil && *address.Expiration%time.Millisecond != 0, "expiration", "must be a whole number of milliseconds"},
		conflict{address.Delay%time.Millisecond != 0, "delay", "must be a whole number of milliseconds"},
	)
}

// What can vanish exists only because a client declares it, so the clients that use it do so on every connect.

func redeclareExchange(x *topology.Exchange) []amqp.Frame {
	if x.Durable && !x.AutoDelete {
		return nil
	}
	return []amqp.Frame{{
		Method: amqp.ExchangeDeclare, Flags: amqp.Durable.When(x.Durable) | amqp.AutoDelete.When(x.AutoDelete) | amqp.Internal.When(x.Internal),
		Args: &amqp.Args{Exchange: x.Name.Name, Type: x.Type, Arguments: x.Arguments},
	}}
}

func (c *compiler) redeclareQueue(q *topology.Queue) []amqp.Frame {
	var frames []amqp.Frame
	_, settings := c.topology.QueueByID(q.ID)
	vanishes := !q.Durable || q.AutoDelete || settings.Expires != 0
	if vanishes {
		frames = append(frames, amqp.Frame{
			Method: amqp.QueueDeclare, Flags: amqp.Durable.When(q.Durable) | amqp.AutoDelete.When(q.AutoDelete),
			Args: &amqp.Args{Queue: q.Name.Name, Arguments: q.Arguments},
		})
	}
	for i := range c.file.Bindings {
		if c.file.Bindings[i].Destination != q.Name.Name {
			continue
		}
		b, _ := c.binding(&c.file.Bindings[i]) // it has been compiled once already
		x, _ := c.topology.Exchange(b.Source)
		if x != nil && !b.ToExchange && b.Source.Vhost == q.Vhost && (vanishes || !x.Durable) {
			frames = append(append(frames, redeclareExchange(x)...), amqp.Frame{
				Method: amqp.QueueBind,
				Args:   &amqp.Args{Exchange: x.Name.Name, Queue: q.Name.Name, RoutingKey: b.RoutingKey, Arguments: b.Arguments},
			})
		}
	}
	return frames
}
