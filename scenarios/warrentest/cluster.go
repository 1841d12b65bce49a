package warrentest

import (
	"fmt"
	"net"
	"runtime"
	"strings"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"

	"github.com/warren/warren/model/outside"
	"github.com/warren/warren/model/topology"
	"github.com/warren/warren/scenarios/serve"
	"github.com/warren/warren/sim"
)

// Cluster is the simulated RabbitMQ of one seed. Any goroutine of the Program may use it.
//
// A message is known by its message-id or, if it has none, by its body. That is the id that the methods take.
type Cluster struct {
	trial *serve.Trial
	seed  uint64
	nodes int
}

// Seed returns the run's, for a Program that needs randomness.
func (c *Cluster) Seed() uint64 { return c.seed }

// URL returns that of a load balancer, which picks a node that answers. It works only with Dial or Config.
func (c *Cluster) URL() string { return c.trial.URL("warren:5672") }

// URLs returns that of each node.
func (c *Cluster) URLs() (urls []string) {
	for i := range c.nodes {
		urls = append(urls, c.trial.URL(fmt.Sprintf("n%d:5672", i+1)))
	}
	return urls
}

// Config returns what amqp.Dial would use, but for its Dial.
func (c *Cluster) Config() amqp.Config {
	return amqp.Config{Dial: c.Dial, Heartbeat: 10 * time.Second, Locale: "en_US"}
}

// Dial is for amqp.Config. The hosts n1, n2 and on are the nodes, and any other is the load balancer.
func (c *Cluster) Dial(_, address string) (net.Conn, error) {
	host, _, _ := strings.Cut(address, ":")
	node, isNode := topology.ParseNode(host)
	if !isNode {
		node = 0
	}
	random := sim.NewRand(c.seed, callers())
	time.Sleep(random.Between(time.Millisecond/4, time.Millisecond))
	return c.trial.Connect(node)
}

// callers names the code that dials. Clients that start at one instant then arrive in an order that the seed decides, not Go's scheduler.
func callers() string {
	var names strings.Builder
	counters := make([]uintptr, 16)
	frames := runtime.CallersFrames(counters[:runtime.Callers(3, counters)])
	for more := true; more; {
		var frame runtime.Frame
		frame, more = frames.Next()
		names.WriteString(frame.Function)
	}
	return names.String()
}

// Applied tells Warren that a message's business effect has taken hold. Call it where that happens, and each time. The
// consumer is one of the scenario's, or a queue's name; it may be empty if only one is given the message.
func (c *Cluster) Applied(consumer, id string) {
	c.trial.Report(outside.Report{Fact: outside.Applied, Consumer: consumer, Message: id})
}

// Owed tells Warren that a producer's caller has been told that a message succeeded. Without that, a message is owed from
// its confirm or commit or, on a channel that has neither, from its write.
func (c *Cluster) Owed(id string) { c.trial.Report(outside.Report{Fact: outside.Owed, Message: id}) }

// Key gives a message its business key, for key-order.
func (c *Cluster) Key(id, key string) {
	c.trial.Report(outside.Report{Fact: outside.Keyed, Message: id, Key: key})
}
