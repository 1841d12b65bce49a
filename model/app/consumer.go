package app

import (
	"strconv"

	"github.com/warren/warren/model/amqp"
	"github.com/warren/warren/model/store"
	"github.com/warren/warren/sim"
	"github.com/warren/warren/sim/deque"
	"github.com/warren/warren/sim/history"
)

// group is what the instances of one consumer share.
type group struct {
	config   *ConsumerConfig
	steps    []step
	trait    uint64 // which of a message's traits holds its work and poison for this group
	space    uint32 // its namespace in the cache
	table    store.Table
	applied  history.MessageSet // only to tell progress from repetition
	failures map[history.MessageID]failureRun
}

// consumer is one instance: a buffer of deliveries, and workers that take from it.
type consumer struct {
	*Client
	*group
	random  sim.Rand
	channel int // counts the channels it has lost
	buffer  deque.Deque[delivery]
	workers []*worker
	idle    []*worker
	restart *sim.Timer
	holds
}

type delivery struct {
	amqp.Message
	tag     uint64
	channel int
}

// InstanceName names an instance of a consumer, counting from 1.
func (c *ConsumerConfig) InstanceName(instance int) string {
	if c.Instances == 1 {
		return c.Name
	}
	return c.Name + "/" + strconv.Itoa(instance)
}

// AddConsumer starts every instance of a consumer.
func (e *Env) AddConsumer(config *ConsumerConfig) {
	kernel := e.Network.Kernel()
	traits := kernel.Stream("messages for " + config.Name)
	e.groups++
	g := &group{config: config, steps: config.steps(), trait: traits.Uint64(), space: e.groups}
	for i := range config.Instances {
		name := "consumer " + config.Name + "/" + strconv.Itoa(i+1)
		c := &consumer{group: g, random: kernel.Stream("errors of " + name)}
		c.Client = e.newClient(name, &config.ClientConfig, c)
		c.restart = kernel.NewTimer(c.Restart)
	}
}

func (c *consumer) setUp() []amqp.Frame {
	config := c.group.config
	return []amqp.Frame{
		{Method: amqp.BasicQos, Args: &amqp.Args{Prefetch: int(config.Prefetch)}},
		{
			Method: amqp.BasicConsume, Flags: amqp.NoAck.When(config.Ack == AckAuto),
			Args: &amqp.Args{Queue: config.Queue, Arguments: config.Arguments},
		},
	}
}

func (*consumer) wentOnline() {}

func (c *consumer) receive(frame *amqp.Frame) {
	if frame.Method == amqp.BasicCancel {
		c.lostHold()
		c.retryLater()
		return
	}
	c.latest = frame.Message
	c.buffer.Push(delivery{frame.Message, frame.Tag, c.channel})
	c.assign()
}

func (c *consumer) assign() {
	for c.buffer.Len() > 0 && !c.stopping {
		if len(c.idle) == 0 {
			if len(c.workers) == c.group.config.Workers {
				return
			}
			c.hire()
		}
		w := c.idle[len(c.idle)-1]
		c.idle = c.idle[:len(c.idle)-1]
		w.start(c.buffer.Pop())
	}
	if c.stopping && len(c.idle) == len(c.workers) {
		c.exit()
	}
}

func (c *consumer) hire() {
	c.env.sessions++
	w := &worker{consumer: c, session: c.env.sessions}
	w.timer = c.process.NewTimer(w.advance)
	c.workers, c.idle = append(c.workers, w), append(c.idle, w)
}

// settle sends an ack or a nack, unless the channel that it belongs to is gone.
func (c *consumer) settle(d *delivery, method amqp.Method, flags amqp.Flags) {
	if d.channel == c.channel && (method != amqp.BasicAck || c.pass(AckInFlight, d.Business)) {
		c.send(&amqp.Frame{Method: method, Flags: flags, Tag: d.tag}, amqp.MethodSize)
	}
}

func (c *consumer) noteDelivery(kind history.Kind, message *amqp.Message, cause history.Cause) *history.Event {
	event := c.note(kind, message.Business)
	event.Branch, event.Queue, event.Cause = message.Branch, c.group.config.QueueID, cause
	return event
}

// release records the end of a delivery that the broker does not know the consumer still had.
func (c *consumer) release(message *amqp.Message, cause history.Cause) {
	if c.group.config.Ack == AckAuto {
		c.noteDelivery(history.Released, message, cause).Flags = history.AutoAck
	}
}

func (c *consumer) missed(frame *amqp.Frame) {
	if frame.Method == amqp.BasicDeliver {
		c.release(&frame.Message, history.ConnectionLost)
	}
}

// wentOffline drops the buffer with its channel. Handlers that are running carry on.
func (c *consumer) wentOffline() {
	c.lostHold()
	c.dropBuffer(history.ConnectionLost)
}

func (c *consumer) dropBuffer(cause history.Cause) {
	c.channel++
	for ; c.buffer.Len() > 0; c.buffer.DropFront() {
		c.release(&c.buffer.Front().Message, cause)
	}
}

func (c *consumer) died() {
	for _, w := range c.workers {
		if w.busy {
			w.end(history.ClientCrashed)
		}
	}
	c.dropBuffer(history.ClientCrashed)
	c.restart.Stop()
}

func (c *consumer) stop() { c.assign() }
