package scenarios

import (
	"time"

	"github.com/warren/warren/checkers"
	"github.com/warren/warren/model/amqp"
	"github.com/warren/warren/model/app"
	"github.com/warren/warren/model/broker"
	"github.com/warren/warren/model/fault"
	"github.com/warren/warren/scenarios/document"
	"github.com/warren/warren/sim"
	"github.com/warren/warren/sim/history"
)

// file is a scenario as written, with its definitions merged in.
type file struct {
	Source *document.Node `yaml:",source"`

	Name        string  `yaml:"name"`
	Description string  `yaml:"description"`
	Seeds       int     `yaml:"seeds"`
	Seed        *uint64 `yaml:"seed"`
	MaxEvents   uint64  `yaml:"max_events"`

	Broker   brokerEntry  `yaml:"broker"`
	Network  networkEntry `yaml:"network"`
	Disk     diskEntry    `yaml:"disk"`
	Database storeEntry   `yaml:"database"`
	Cache    storeEntry   `yaml:"cache"`

	Definitions string          `yaml:"definitions"`
	Vhost       string          `yaml:"vhost"`
	Exchanges   []exchangeEntry `yaml:"exchanges"`
	Queues      []queueEntry    `yaml:"queues"`
	Bindings    []bindingEntry  `yaml:"bindings"`
	Policies    []policyEntry   `yaml:"policies"`

	Producers []producerEntry `yaml:"producers"`
	Consumers []consumerEntry `yaml:"consumers"`

	Faults []faultEntry `yaml:"faults"`
	Chaos  chaosEntry   `yaml:"chaos"`

	Check  []checkers.Property `yaml:"check"`
	Expect []checkers.Property `yaml:"expect"`
	Allow  []allowEntry        `yaml:"allow"`
}

var defaultFile = file{
	Seeds:    100,
	Broker:   brokerEntry{Nodes: 1, PartitionHandling: broker.Ignore, NetTickTime: time.Minute},
	Network:  networkEntry{Latency: 250 * time.Microsecond, Bandwidth: 125_000_000},
	Disk:     diskEntry{Write: broker.FlushTime, Sync: time.Millisecond},
	Database: storeEntry{Latency: 10 * time.Microsecond},
	Cache:    storeEntry{Latency: 10 * time.Microsecond},
	Chaos:    chaosEntry{Faults: 4, NodesDown: 1},
}

type brokerEntry struct {
	Version           string                   `yaml:"version"`
	Nodes             int                      `yaml:"nodes"`
	PartitionHandling broker.PartitionHandling `yaml:"partition_handling"`
	NetTickTime       sim.Time                 `yaml:"net_ticktime"`
	ConsumerTimeout   *sim.Time                `yaml:"consumer_timeout"`
	PublishTime       *sim.Time                `yaml:"publish_time"`
	MemoryLimit       byteCount                `yaml:"memory_limit"`
	DiskLimit         byteCount                `yaml:"disk_limit"`
}

type networkEntry struct {
	Latency   sim.Time       `yaml:"latency"`
	Bandwidth bytesPerSecond `yaml:"bandwidth"`
}

type diskEntry struct {
	Write sim.Time `yaml:"write"`
	Sync  sim.Time `yaml:"sync"`
}

type storeEntry struct {
	Latency sim.Time `yaml:"latency"`
}

type exchangeEntry struct {
	Source     *document.Node `yaml:",source"`
	Name       string         `yaml:"name"`
	Vhost      string         `yaml:"vhost"`
	Type       string         `yaml:"type"`
	Durable    bool           `yaml:"durable"`
	AutoDelete bool           `yaml:"auto_delete"`
	Internal   bool           `yaml:"internal"`
	Arguments  amqp.Table     `yaml:"arguments"`
}

type queueEntry struct {
	Source     *document.Node `yaml:",source"`
	Name       string         `yaml:"name"`
	Vhost      string         `yaml:"vhost"`
	Type       string         `yaml:"type"`
	Durable    bool           `yaml:"durable"`
	AutoDelete bool           `yaml:"auto_delete"`
	Arguments  amqp.Table     `yaml:"arguments"`
	Node       history.NodeID `yaml:"node"`
}

type bindingEntry struct {
	Source          *document.Node  `yaml:",source"`
	Exchange        string          `yaml:"source"`
	Vhost           string          `yaml:"vhost"`
	Destination     string          `yaml:"destination"`
	DestinationType destinationType `yaml:"destination_type"`
	RoutingKey      string          `yaml:"routing_key"`
	Arguments       amqp.Table      `yaml:"arguments"`
}

type destinationType string

func (destinationType) Choices() []destinationType { return []destinationType{"queue", "exchange"} }

type policyEntry struct {
	Source     *document.Node `yaml:",source"`
	Name       string         `yaml:"name"`
	Vhost      string         `yaml:"vhost"`
	Pattern    string         `yaml:"pattern"`
	ApplyTo    policyTarget   `yaml:"apply-to"`
	Priority   policyPriority `yaml:"priority"`
	Definition amqp.Table     `yaml:"definition"`
	Operator   bool           `yaml:"operator"`
}

type policyTarget string

// policyPriority is the one number in a scenario that can be negative.
type policyPriority int64

type producerEntry struct {
	Source  *document.Node     `yaml:",source"`
	Config  app.ProducerConfig `yaml:",inline"`
	Reaches []string           `yaml:"reaches"`
}

type consumerEntry struct {
	Source *document.Node     `yaml:",source"`
	Config app.ConsumerConfig `yaml:",inline"`
}

type faultEntry struct {
	Source *document.Node `yaml:",source"`
	Fault  fault.Fault    `yaml:",inline"`
}

// chaosEntry is written as its list of kinds alone, or as a map.
type chaosEntry struct {
	Kinds     []fault.Name `yaml:"kinds"`
	Faults    int          `yaml:"faults"`
	NodesDown int          `yaml:"nodes_down"`
}

type allowEntry struct {
	Source   *document.Node    `yaml:",source"`
	Property checkers.Property `yaml:"property"`
	Queue    string            `yaml:"queue"`
	Cause    string            `yaml:"cause"`
}

var decoder = newDecoder()

func newDecoder() *document.Decoder {
	d := document.NewDecoder()
	document.Default(d, defaultFile)
	document.Default(d, exchangeEntry{Type: "direct", Durable: true})
	document.Default(d, queueEntry{Durable: true})
	document.Default(d, bindingEntry{DestinationType: "queue"})
	document.Default(d, policyEntry{ApplyTo: "all"})
	document.Default(d, app.DefaultProducer)
	document.Default(d, app.DefaultConsumer)
	document.Teach(d, parseDuration)
	document.Teach(d, parseChance)
	document.Teach(d, parseRate)
	document.Teach(d, parseBandwidth)
	document.Teach(d, parseByteCount)
	document.Teach(d, parseWork)
	document.Teach(d, parseNode)
	document.Teach(d, parseMessage)
	document.Teach(d, parseTable)
	document.Teach(d, parsePriority)
	document.Teach(d, parsePolicyTarget)
	document.Teach(d, parseProperty)
	document.Teach(d, parsePartitionHandling)
	return d
}
