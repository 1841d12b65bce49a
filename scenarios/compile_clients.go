package scenarios

import (
	"maps"
	"slices"
	"time"

	"github.com/warren/warren/model"
	"github.com/warren/warren/model/amqp"
	"github.com/warren/warren/model/app"
	"github.com/warren/warren/model/fault"
	"github.com/warren/warren/model/topology"
	"github.com/warren/warren/scenarios/document"
	"github.com/warren/warren/sim/history"
)

// Limits on a workload.
const (
	maxMessages = 20_000_000 // and keys, over all producers
	maxClients  = 10_000
	maxWorkers  = 100_000
)

// party is a producer or a consumer, as a target of faults.
type party struct {
	name    string
	role    fault.Targets
	clients []history.ClientID
	sites   []app.Site
}

func (p *party) roleName() string {
	if p.role == fault.Producers {
		return "producer"
	}
	return "consumer"
}

func (c *compiler) compileProducers() error {
	if len(c.file.Producers) == 0 {
		return c.tree.At("producers").Errorf("the scenario has no producers, so it would test nothing")
	}
	c.cast.Clients = []history.Client{{}}
	return each(c.file.Producers, c.addProducer)
}

func (c *compiler) compileConsumers() error { return each(c.file.Consumers, c.addConsumer) }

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
	c.parties = append(c.parties, p)
	name, err := c.nameIn(source, config.Vhost, "")
	config.Vhost = name.Vhost
	if config.Heartbeat != 0 {
		err = firstError(err, within(source, "heartbeat", config.Heartbeat, time.Second, 65535*time.Second))
	}
	return firstError(err, c.checkNode(source, "node", config.Node),
		within(source, "reconnect_delay", config.ReconnectDelay, time.Millisecond, day))
}

func (c *compiler) addProducer(entry *producerEntry) error {
	config, source := entry.Config, entry.Source
	p := party{name: config.Name, role: fault.Producers, sites: config.Sites()}
	c.cast.Messages += min(config.Messages, maxMessages+1)
	c.keys += min(config.Keys, maxMessages+1)
	err := firstError(
		c.addParty(source, &config.ClientConfig, p, history.NoGroup, []string{config.Name}),
		within(source, "messages", config.Messages, 1, maxMessages),
		within(source, "resend_delay", config.ResendDelay, time.Millisecond, day),
	)
	switch profile := c.topology.Profile(); {
	case err != nil:
		return err
	case config.Size > profile.MaxMessageSize:
		return source.At("size").Errorf("RabbitMQ %s refuses a message of over %d MiB by default", profile.Name, profile.MaxMessageSize>>20)
	case c.cast.Messages > maxMessages || c.keys > maxMessages:
		return source.Errorf("a scenario can have at most %d messages, and as many keys", maxMessages)
	case config.Rate.Messages > 0 && config.Rate.Span(uint64(config.Messages)) > model.Horizon/2:
		return source.At("rate").Errorf("at this rate the messages would take over 50 years")
	case config.Rollback > 0 && config.Commit == app.NoCommit:
		return source.At("rollback").Errorf("rollback needs a database transaction: set commit to before-publish or after-publish")
	case config.Expiration != nil && *config.Expiration%time.Millisecond != 0:
		return source.At("expiration").Errorf("expiration must be a whole number of milliseconds")
	}
	x, err := c.findExchange(source.At("exchange"), topology.Name{Vhost: config.Vhost, Name: config.Exchange})
	if err != nil {
		return err
	}
	if x.Internal {
		return source.At("exchange").Errorf("%s is internal, so no client may publish to it", x.Describe("exchange"))
	}
	var reaches []history.QueueID
	for _, name := range entry.Reaches {
		q, err := c.findQueue(source.At("reaches"), topology.Name{Vhost: config.Vhost, Name: name})
		if err != nil {
			return err
		}
		reaches = append(reaches, q.ID)
	}
	config.Route, config.Declarations = uint32(len(c.reaches)), redeclareExchange(x)
	c.reaches = append(c.reaches, reaches)
	c.plan.Producers = append(c.plan.Producers, config)
	return nil
}

func (c *compiler) addConsumer(entry *consumerEntry) error {
	config, source := entry.Config, entry.Source
	err := firstError(
		needs(source, "consumer", "queue"),
		within(source, "instances", config.Instances, 1, maxClients),
		within(source, "workers", config.Workers, 1, maxWorkers),
		within(source, "lease", config.Lease, time.Millisecond, day),
	)
	if err != nil {
		return err
	}
	if config.Idempotency == app.Upsert && config.Effect == app.External {
		return source.At("idempotency").Errorf("an external call cannot be an upsert")
	}
	var instances []string
	for i := range config.Instances {
		instances = append(instances, config.InstanceName(i+1))
	}
	p := party{name: config.Name, role: fault.Consumers, sites: config.Sites()}
	if err := c.addParty(source, &config.ClientConfig, p, len(c.cast.Groups), instances); err != nil {
		return err
	}
	q, err := c.findQueue(source.At("queue"), topology.Name{Vhost: config.Vhost, Name: config.Queue})
	if err != nil {
		return err
	}
	if err := c.checkConsumer(source, &config, q); err != nil {
		return err
	}
	if i := slices.IndexFunc(c.cast.Groups, func(g history.Group) bool { return g.Queue == q.ID }); i >= 0 && q.Type() != topology.Stream {
		c.note("%s and %s share %s but not their effects, so a repeat or a reordering between them is no violation; "+
			"for copies of one service, use instances", c.cast.Groups[i].Name, config.Name, c.cast.Queues[q.ID])
	}
	config.QueueID, config.Declarations = q.ID, c.redeclareQueue(q)
	c.cast.Groups = append(c.cast.Groups, history.Group{Name: config.Name, Queue: q.ID, Effect: config.HistoryEffect()})
	c.plan.Consumers = append(c.plan.Consumers, config)
	return nil
}

// checkConsumer refuses a consumer that the broker would, and an argument that it would silently ignore.
func (c *compiler) checkConsumer(source *document.Node, config *app.ConsumerConfig, q *topology.Queue) error {
	for _, key := range slices.Sorted(maps.Keys(config.Arguments)) {
		if known := topology.ConsumerArguments(); !slices.Contains(known, key) {
			return source.At("arguments", key).Errorf("unknown key %q in the arguments of consumer %q%s", key, config.Name, document.Suggest(key, known))
		}
	}
	c.noteIgnored(config.Arguments)
	if _, err := c.topology.CheckConsumer(q, config.Arguments); err != nil {
		return refusal(source, "arguments", err.Reason)
	}
	if q.Type() == topology.Stream && (config.Prefetch == 0 || config.Ack == app.AckAuto) {
		return source.Errorf("RabbitMQ refuses a consumer of a stream unless it sets a prefetch and acknowledges")
	}
	return nil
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
