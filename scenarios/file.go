package scenarios

import (
	"github.com/warren/warren/checkers"
	"github.com/warren/warren/model/amqp"
	"github.com/warren/warren/model/app"
	"github.com/warren/warren/model/broker"
	"github.com/warren/warren/model/fault"
	"github.com/warren/warren/model/store"
	"github.com/warren/warren/model/topology"
	"github.com/warren/warren/reports/phrase"
	"github.com/warren/warren/scenarios/document"
	"github.com/warren/warren/sim"
	"github.com/warren/warren/sim/history"
)

// file is a scenario as written, with its definitions merged in. Its tags are also the reference page and the schema.
type file struct {
	Source *document.Node `yaml:",source"`

	Name        string  `yaml:"name" usual:"the file's name" doc:"Two scenarios of one run cannot share one"`
	Description string  `yaml:"description" doc:"A line about it"`
	Base        string  `yaml:"base" doc:"A file beside it, or a scenario of the library, that it gives changes to"`
	Seeds       int     `yaml:"seeds" default:"100" doc:"Run seeds 1 to this"`
	Seed        *uint64 `yaml:"seed" doc:"Run only this seed, as repro files do"`
	MaxEvents   uint64  `yaml:"max_events" usual:"50 million, plus 200 for each message, queue reached and node" doc:"A run that needs more is unknown"`

	Broker   brokerEntry  `yaml:"broker" doc:"The cluster"`
	Network  networkEntry `yaml:"network" doc:"Every connection"`
	Disk     diskEntry    `yaml:"disk" doc:"Every node's"`
	Database store.Config `yaml:"database" doc:"The one that all clients share"`
	Cache    store.Config `yaml:"cache" doc:"Likewise"`

	Definitions string          `yaml:"definitions" doc:"A RabbitMQ export, relative to the file"`
	Vhost       string          `yaml:"vhost" usual:"the only one in use" doc:"For whatever names none"`
	Exchanges   []exchangeEntry `yaml:"exchanges" doc:"As in an export"`
	Queues      []queueEntry    `yaml:"queues" doc:"As in an export"`
	Bindings    []bindingEntry  `yaml:"bindings" doc:"As in an export"`
	Policies    []policyEntry   `yaml:"policies" doc:"As in an export"`

	Producers []producerEntry `yaml:"producers" usual:"required" doc:"Applications that publish"`
	Consumers []consumerEntry `yaml:"consumers" doc:"Groups of processes that consume"`

	Faults     []faultEntry     `yaml:"faults" doc:"What happens in every run"`
	Chaos      chaosEntry       `yaml:"chaos" doc:"What each seed draws more faults from; or just the list of kinds"`
	Failpoints failpointEntries `yaml:"failpoints" doc:"Terms by site, such as {consumer/after-effect: 2*off->1*panic}"`

	Only  []app.Span  `yaml:"only" usual:"all" doc:"Send just these messages, such as [m3, m17-m20], each when it would have been"`
	Repro *reproEntry `yaml:"repro" doc:"What a repro file remembers of the run that it was made from"`

	Check  []checkers.Property `yaml:"check" usual:"all but linearizable that the scenario gives something to judge" doc:"The properties that count"`
	Expect []checkers.Property `yaml:"expect" doc:"Exactly these must be violated, in some seed"`
	Allow  []allowEntry        `yaml:"allow" doc:"Violations that are tolerated, and still counted"`
}

type brokerEntry struct {
	Version           string                   `yaml:"version" usual:"the export's; else 3.10 if a policy mirrors; else 4.2" doc:"From 3.6 to 4.3"`
	Nodes             int                      `yaml:"nodes" default:"1" doc:"Named n1, n2 and on"`
	PartitionHandling broker.PartitionHandling `yaml:"partition_handling" default:"ignore" doc:"No effect from 4.2"`
	NetTickTime       sim.Time                 `yaml:"net_ticktime" default:"60s" doc:"About how long nodes take to give up on a silent one"`
	ConsumerTimeout   *sim.Time                `yaml:"consumer_timeout" usual:"30min; none before 3.8" doc:"0s turns it off"`
	PublishTime       *sim.Time                `yaml:"publish_time" usual:"17us on 3.x, 12us on 4.x" doc:"What each publish costs a node"`
	MemoryLimit       byteCount                `yaml:"memory_limit" usual:"none" doc:"While a node's messages take more, an alarm blocks every publisher"`
	DiskLimit         byteCount                `yaml:"disk_limit" usual:"none" doc:"Likewise"`
	WhatIfSynced      bool                     `yaml:"what_if_synced" default:"false" doc:"Classic queues sync before they confirm. RabbitMQ has no such setting"`
}

type networkEntry struct {
	Latency   sim.Time       `yaml:"latency" default:"250us" doc:"One way. Each packet takes from half to one and a half times this"`
	Bandwidth bytesPerSecond `yaml:"bandwidth" default:"1Gbit/s" doc:"Each way"`
	Detection sim.Detection  `yaml:"detection" default:"any" doc:"When heartbeats and ticks give up, within what their timeouts allow"`
}

type diskEntry struct {
	Write sim.Time `yaml:"write" default:"250us" doc:"The time that a queue takes to write a batch and answer those who wait for it"`
	Sync  sim.Time `yaml:"sync" default:"1ms" doc:"What an fsync adds. Each takes from half to one and a half times this"`
}

type exchangeEntry struct {
	Source     *document.Node `yaml:",source"`
	Name       string         `yaml:"name" usual:"required" doc:"It replaces an export's entry of the same name"`
	Vhost      string         `yaml:"vhost" usual:"the scenario's" doc:"Where it is"`
	Type       string         `yaml:"type" default:"direct" doc:"direct, fanout, topic, headers, x-consistent-hash or x-delayed-message"`
	Durable    bool           `yaml:"durable" default:"true" doc:"It outlasts a restart"`
	AutoDelete bool           `yaml:"auto_delete" default:"false" doc:"It goes with its last binding"`
	Internal   bool           `yaml:"internal" default:"false" doc:"No client may publish to it"`
	Arguments  amqp.Table     `yaml:"arguments" doc:"RabbitMQ's own"`
}

type queueEntry struct {
	Source     *document.Node `yaml:",source"`
	Name       string         `yaml:"name" usual:"required" doc:"It replaces an export's entry of the same name"`
	Vhost      string         `yaml:"vhost" usual:"the scenario's" doc:"Where it is"`
	Type       string         `yaml:"type" usual:"classic" doc:"classic, quorum or stream"`
	Durable    bool           `yaml:"durable" default:"true" doc:"It outlasts a restart"`
	AutoDelete bool           `yaml:"auto_delete" default:"false" doc:"It goes with its last consumer"`
	Arguments  amqp.Table     `yaml:"arguments" doc:"RabbitMQ's own"`
	Node       history.NodeID `yaml:"node" usual:"n1" doc:"Its home, or its first leader"`
}

type bindingEntry struct {
	Source          *document.Node  `yaml:",source"`
	Exchange        string          `yaml:"source" usual:"required" doc:"An exchange"`
	Vhost           string          `yaml:"vhost" usual:"the scenario's" doc:"Where it is"`
	Destination     string          `yaml:"destination" usual:"required" doc:"A queue or an exchange"`
	DestinationType destinationType `yaml:"destination_type" default:"queue" doc:"Which of those"`
	RoutingKey      string          `yaml:"routing_key" usual:"empty" doc:"A key, a pattern or a weight"`
	Arguments       amqp.Table      `yaml:"arguments" doc:"For a headers exchange"`
}

type destinationType string

func (destinationType) Choices() []destinationType { return []destinationType{"queue", "exchange"} }

type policyEntry struct {
	Source     *document.Node `yaml:",source"`
	Name       string         `yaml:"name" usual:"required" doc:"It replaces an export's entry of the same name"`
	Vhost      string         `yaml:"vhost" usual:"the scenario's" doc:"Where it is"`
	Pattern    string         `yaml:"pattern" usual:"required" doc:"A regular expression"`
	ApplyTo    policyTarget   `yaml:"apply-to" default:"all" doc:"What it can match"`
	Priority   policyPriority `yaml:"priority" default:"0" doc:"Only the highest applies. Each seed draws the winner of a tie"`
	Definition amqp.Table     `yaml:"definition" doc:"RabbitMQ's own keys"`
	Operator   bool           `yaml:"operator" default:"false" doc:"It is an operator policy"`
}

type policyTarget string

// policyPriority is the one number in a scenario that can be negative.
type policyPriority int64

type producerEntry struct {
	Source *document.Node     `yaml:",source"`
	Config app.ProducerConfig `yaml:",inline"`
	Client preset             `yaml:"client" doc:"Fill in this library's defaults"`
	Form   messageForm        `yaml:",inline"`
	Mix    []mixEntry         `yaml:"mix" doc:"Kinds of message. Each has the producer's keys from exchange to reaches, unless it sets its own"`
}

// messageForm is how a producer's messages are addressed and marked, and what is expected of them.
type messageForm struct {
	app.Address `yaml:",inline"`
	Priority    uint8     `yaml:"priority" default:"0" doc:"The property"`
	Size        bodySize  `yaml:"size" default:"100" doc:"Of the body, in bytes or with a unit"`
	DueAfter    *sim.Time `yaml:"due_after" usual:"its delay" doc:"It is meant to take effect this long after it falls due to be sent"`
	Deadline    sim.Time  `yaml:"deadline" usual:"none" doc:"Its effects must land within this of that time"`
	Reaches     []string  `yaml:"reaches" doc:"Queues that it must get to, so that a missing binding fails"`
}

type mixEntry struct {
	Source *document.Node `yaml:",source"`
	Weight int            `yaml:"weight" default:"1" doc:"Its share of the messages, against the others' weights"`
	Form   messageForm    `yaml:",inline"`
}

type consumerEntry struct {
	Source       *document.Node     `yaml:",source"`
	Config       app.ConsumerConfig `yaml:",inline"`
	Client       preset             `yaml:"client" doc:"Fill in this library's defaults"`
	MaxBacklog   *int               `yaml:"max_backlog" usual:"none" doc:"The most messages that may be waiting in its queue, or in its buffers"`
	MaxOvertakes *int               `yaml:"max_overtakes" usual:"none" doc:"The most of a lower priority that it may apply while a message waits"`
}

type faultEntry struct {
	Source *document.Node `yaml:",source"`
	Fault  fault.Fault    `yaml:",inline"`
}

// chaosEntry is written as its list of kinds alone, or as a map.
type chaosEntry struct {
	Kinds     []fault.Name `yaml:"kinds" doc:"Of fault"`
	Faults    int          `yaml:"faults" default:"4" doc:"Each seed draws from one to this many"`
	NodesDown int          `yaml:"nodes_down" default:"1" doc:"The most nodes out at once"`
}

type reproEntry struct {
	Warren    string `yaml:"warren" doc:"The version that made it"`
	Digest    string `yaml:"digest" doc:"Of that run"`
	FaultsMet int    `yaml:"faults_met" default:"0" doc:"How many of its faults met a message. With fewer, it cannot pass"`
}

type allowEntry struct {
	Source   *document.Node    `yaml:",source"`
	Property checkers.Property `yaml:"property" usual:"required" doc:"Which"`
	Queue    string            `yaml:"queue" usual:"any" doc:"Where"`
	Cause    string            `yaml:"cause" usual:"any" doc:"Why"`
}

var decoder = newDecoder()

func newDecoder() *document.Decoder {
	shape := func(types ...string) document.Shape { return document.Shape{Types: types} }
	oneOf := func(choices []string) document.Shape {
		return document.Shape{Types: []string{"string"}, Choices: choices}
	}
	text, textOrNumber := shape("string"), shape("string", "integer")
	d := document.NewDecoder()
	document.Teach(d, parseDuration, textOrNumber)
	document.Teach(d, parseChance, textOrNumber)
	document.Teach(d, parseRate, text)
	document.Teach(d, parseBandwidth, text)
	document.Teach(d, parseByteCount, text)
	document.Teach(d, parseBodySize, textOrNumber)
	document.Teach(d, parseWork, shape("string", "integer", "object"))
	document.Teach(d, parseNode, text)
	document.Teach(d, parseMessage, textOrNumber)
	document.Teach(d, parseSpan, textOrNumber)
	document.Teach(d, parseFailpoints, shape("object"))
	document.Teach(d, parseTable, shape("object"))
	document.Teach(d, parsePriority, shape("integer"))
	document.Teach(d, parsePolicyTarget, oneOf(topology.PolicyTargets))
	document.Teach(d, parseProperty, oneOf(phrase.Names(checkers.Properties())))
	document.Teach(d, parsePartitionHandling, oneOf(partitionHandlings))
	return d
}
