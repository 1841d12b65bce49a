package app

import (
	"slices"
	"strconv"

	"github.com/warren/warren/model/amqp"
	"github.com/warren/warren/model/store"
	"github.com/warren/warren/sim"
	"github.com/warren/warren/sim/history"
)

// consumerTag names a consumer's one subscription.
const consumerTag = "warren"

// group is what the instances of one consumer share.
type group struct {
	config    *ConsumerConfig
	handler   handler
	instances []*consumer
	trait     uint64 // which of a message's traits holds its work and poison for this group
	space     uint32 // its namespace in the cache
	tables    []store.Table
	resumeAt  uint32 // the stream offset in its database, plus one
	shelves   [shelfKinds]*shelf

	applied, shelved history.MessageSet
	attempts         store.Table // by message, if they can fail by chance
	failures         map[history.MessageID]failureRun
	relayed          uint64 // copies published onward, less redeliveries
	thrownBack       uint64
}

// consumer is one instance: buffers of deliveries, and workers that take from them.
type consumer struct {
	*Client
	*group
	config    *ConsumerConfig
	link      *link
	publisher *publisher
	index     int
	restart   *sim.Timer
	kill      *sim.Timer
	code      Code // what this process has made of ConsumerConfig.Code
	subscription
	dispatcher
	acks
	holds
}

// subscription is how deliveries get to a consumer on its current channel.
type subscription struct {
	channel  int32 // counts the channels it has lost
	active   bool
	fetching bool // a basic.get is under way, or the wait after an empty one
	poll     *sim.Timer
}

// delivery is a message that a consumer has been given, or has taken from a shelf.
type delivery struct {
	amqp.Message
	tag         uint64
	at          sim.Time
	offset      uint32
	channel     int32
	tries       uint16 // on its shelf
	shelf       shelfKind
	redelivered bool
}

// InstanceNames names every instance that a consumer can have.
func (c *ConsumerConfig) InstanceNames() []string {
	most := c.Instances
	if c.Autoscale != nil {
		most = c.Autoscale.Max
	}
	if most == 1 {
		return []string{c.Name}
	}
	var names []string
	for i := range most {
		names = append(names, c.Name+"/"+strconv.Itoa(i+1))
	}
	return names
}

// AddConsumer starts every instance of a consumer.
func (e *Env) AddConsumer(config *ConsumerConfig) {
	kernel := e.Network.Kernel()
	traits := kernel.Stream("messages for " + config.Name)
	g := &group{
		config: config, handler: config.handler(), trait: traits.Uint64(), space: uint32(len(e.groups)),
		tables: make([]store.Table, e.Database.Shards),
	}
	e.groups = append(e.groups, g)
	e.readsStamps = e.readsStamps || config.HoldUntilDue || config.WaitForPredecessor > 0
	for i := range config.InstanceNames() {
		name := "consumer " + config.Name + "/" + strconv.Itoa(i+1)
		c := &consumer{group: g, config: config, index: i}
		c.Client = e.newClient(name, &config.ClientConfig, c)
		c.link = c.newLink(c)
		c.link.queue = config.QueueID
		c.publisher = newPublisher(c)
		c.restart, c.kill = kernel.NewTimer(c.Restart), c.process.NewTimer(c.exit)
		c.poll = c.process.NewTimer(c.pollAgain).InBackground()
		g.instances = append(g.instances, c)
	}
	g.addShelves(e)
	g.autoscale(e)
}

func (c *consumer) started() { c.watchShelves() }

func (c *consumer) setUp() []amqp.Frame {
	frames := slices.Clone(c.config.Declarations)
	if c.publisher != nil && c.publisher.link == c.link {
		frames = append(frames, c.publisher.sender.setUp()...)
	}
	arguments, known := c.subscriptionArguments()
	if c.active = known && !c.stopping; !c.active || c.config.Poll > 0 {
		return frames
	}
	return append(frames, amqp.Frame{Method: amqp.BasicQos, Args: &amqp.Args{Prefetch: int(c.config.Prefetch)}}, amqp.Frame{
		Method: amqp.BasicConsume, Flags: amqp.NoAck.When(c.config.Ack == AckAuto),
		Args: &amqp.Args{Queue: c.config.Queue, ConsumerTag: consumerTag, Arguments: arguments},
	})
}

func (c *consumer) wentOnline() {
	if c.publisher != nil && c.publisher.link == c.link {
		c.publisher.wentOnline()
	}
	switch {
	case c.stopping:
		c.stop()
	case !c.active:
		c.link.retryLater()
	default:
		c.fetch()
	}
}

func (c *consumer) receive(frame *amqp.Frame) {
	switch frame.Method {
	case amqp.BasicDeliver, amqp.BasicGetOK:
		if c.latest, c.fetching = frame.Message, false; c.config.Autoscale != nil {
			c.env.wakeScalers()
		}
		c.accept(&delivery{
			Message: frame.Message, tag: frame.Tag, at: c.env.now(), offset: uint32(frame.Position), channel: c.channel,
			redelivered: frame.Flags.Has(amqp.Redelivered),
		})
	case amqp.BasicGetEmpty:
		c.poll.SetAfter(c.env.pollDelay(c.config.Poll))
	case amqp.BasicCancel:
		c.lostHold()
		if c.active = false; c.config.OnCancel == Resubscribe {
			c.link.retryLater()
		}
		c.review()
	case amqp.OK: // to its own cancel
		c.active = false
		c.dispatchAll()
	default:
		c.publisher.receive(frame)
	}
}

// fetch asks for a message, if the consumer polls and has a hand free.
func (c *consumer) fetch() {
	config := c.config
	if config.Poll == 0 || c.fetching || c.stopping || !c.link.online || c.inHand >= config.Workers*c.batchSize() {
		return
	}
	c.fetching = true
	c.link.send(&amqp.Frame{Method: amqp.BasicGet, Flags: amqp.NoAck.When(config.Ack == AckAuto), Args: &amqp.Args{Queue: config.Queue}}, amqp.MethodSize)
}

func (c *consumer) pollAgain() {
	c.fetching = false
	c.fetch()
}

func (c *consumer) noteDelivery(kind history.Kind, message *amqp.Message, cause history.Cause) *history.Event {
	event := c.note(kind, message.Business)
	event.Branch, event.Queue, event.Cause = message.Branch, c.config.QueueID, cause
	return event
}

// release records the end of a delivery that the broker does not know the consumer still had.
func (c *consumer) release(message *amqp.Message, cause history.Cause) {
	if c.config.Ack == AckAuto {
		c.noteDelivery(history.Released, message, cause).Flags = history.AutoAck
	}
}

func (c *consumer) missed(frame *amqp.Frame) {
	if frame.Method == amqp.BasicDeliver || frame.Method == amqp.BasicGetOK {
		c.release(&frame.Message, history.ConnectionLost)
	}
}

// wentOffline drops the buffers with their channel. Handlers that are running carry on.
func (c *consumer) wentOffline() {
	c.lostHold()
	c.loseChannel(history.ConnectionLost)
	if c.publisher != nil && c.publisher.link == c.link {
		c.publisher.wentOffline()
	}
	c.review()
}

func (c *consumer) loseChannel(cause history.Cause) {
	c.channel++
	c.active, c.fetching, c.acks = false, false, acks{}
	c.poll.Stop()
	c.dropBuffers(cause)
}

func (c *consumer) died() {
	c.loseChannel(history.ClientCrashed)
	c.dropAll()
	c.publisher.forget()
	c.restart.Stop()
	c.code = nil
}

func (c *consumer) stop() {
	if c.config.StopAfter > 0 && !c.kill.IsSet() && c.process.Running() {
		c.kill.SetAfter(c.config.StopAfter)
	}
	if c.drains() && c.active && c.link.online && c.config.Poll == 0 {
		c.link.send(&amqp.Frame{Method: amqp.BasicCancel, Args: &amqp.Args{ConsumerTag: consumerTag}}, amqp.MethodSize)
	}
	c.dispatchAll()
}

func (c *consumer) hasMessages() bool { return c.inHand+c.unsettled+c.run+len(c.early) > 0 }

func (c *consumer) drains() bool { return c.stopping && c.config.OnStop == DrainOnStop }

// review follows any change in what the consumer has in hand.
func (c *consumer) review() {
	mayGetMore := c.drains() && c.link.online && (c.active && c.config.Poll == 0 || c.fetching && !c.poll.IsSet())
	done := c.stopping && c.running == 0 && (!c.drains() || c.inHand == 0 && !mayGetMore)
	if c.inHand == 0 || done {
		c.flushAcks()
	}
	if done {
		c.exit()
	} else {
		c.fetch()
	}
}

func (g *group) recordLeftovers() {
	for _, s := range g.shelves {
		s.recordLeftovers()
	}
	for _, c := range g.instances {
		c.recordInHand()
	}
	hasReadAll := func(c *consumer) bool {
		return c.link.online && c.active && c.inHand == 0 && c.unsettled < int(g.config.Prefetch)
	}
	if i := slices.IndexFunc(g.instances, hasReadAll); i >= 0 && g.config.OnStream {
		g.instances[i].note(history.CaughtUp, 0).Queue = g.config.QueueID
	}
}
