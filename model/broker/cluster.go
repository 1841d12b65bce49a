// Package broker is a RabbitMQ cluster: nodes, their clients' connections and channels, and the
// replication of queues. A node knows only its own state and what reached it over the simulated network.
// It must know nothing of applications, scenarios or checkers.
package broker

import (
	"github.com/warren/warren/model/amqp"
	"github.com/warren/warren/model/queue"
	"github.com/warren/warren/model/topology"
	"github.com/warren/warren/model/version"
	"github.com/warren/warren/sim"
	"github.com/warren/warren/sim/history"
)

// MaxNodes is the largest cluster.
const MaxNodes = 15

// Config describes a cluster as it stands at time zero: formed, with its mirrors in sync.
type Config struct {
	Topology          *topology.Topology // never changed, so runs may share it
	Homes             map[history.QueueID]history.NodeID
	Nodes             int
	PartitionHandling PartitionHandling
	NetTickTime       sim.Time
	DiskSync          sim.Time
}

// Cluster is the nodes, and the few things that they need no network to share.
type Cluster struct {
	config   Config
	profile  *version.Profile
	kernel   *sim.Kernel
	network  *sim.Network
	recorder *history.Recorder
	contents *amqp.Contents
	random   sim.Rand
	nodes    []*Node

	// Sources of unique names, which a real node makes from its own name and a counter.
	channels   []*channel // by Channel.ID; nil once closed
	queueIDs   map[topology.Name]history.QueueID
	lastQueue  history.QueueID
	lastSerial uint64
	lastID     uint32

	lastHeld map[history.QueueID][]queue.Entry // by each dead master; only to explain a loss
	circling int                               // dead letters that have gone round a cycle
	redial   *sim.Timer
	mend     *sim.Timer
	healing  bool
}

// NewCluster starts a cluster.
func NewCluster(config Config, network *sim.Network, recorder *history.Recorder, contents *amqp.Contents) *Cluster {
	kernel := network.Kernel()
	c := &Cluster{
		config: config, profile: config.Topology.Profile(), kernel: kernel, network: network,
		recorder: recorder, contents: contents, random: kernel.Stream("cluster"),
		channels: []*channel{nil}, queueIDs: map[topology.Name]history.QueueID{},
		lastHeld: map[history.QueueID][]queue.Entry{},
	}
	c.redial = kernel.NewTimer(c.linkNodes)
	c.mend = kernel.NewTimer(c.mendSplit)
	for i := range config.Nodes {
		c.nodes = append(c.nodes, newNode(c, history.NodeID(i+1)))
	}
	c.linkNodes()
	for _, q := range config.Topology.Queues() {
		c.lastQueue = q.ID
		c.placeQueue(q.ID)
	}
	return c
}

// placeQueue gives every node a queue's first record, and starts its master.
func (c *Cluster) placeQueue(id history.QueueID) {
	q, settings := c.config.Topology.QueueByID(id)
	home := c.Node(c.homeOf(id))
	first := home.site(id).newRecord(c.newID())
	random := c.kernel.Stream("mirrors of " + q.Describe("queue"))
	for _, node := range chooseMirrors(settings.Mirroring, &first, c.everyNode(), &random) {
		first.mirrors = append(first.mirrors, replica{node: node, life: 1, id: c.newID(), synced: true})
	}
	home.site(id).startMaster(&first, nil, history.Declared)
	for _, n := range c.nodes {
		n.site(id).install(first)
	}
}

func (c *Cluster) homeOf(id history.QueueID) history.NodeID { return max(1, c.config.Homes[id]) }

// Node returns the node of that number.
func (c *Cluster) Node(id history.NodeID) *Node { return c.nodes[id-1] }

// Size returns the number of nodes.
func (c *Cluster) Size() int { return len(c.nodes) }

// Contents returns the table that holds the contents of this cluster's messages.
func (c *Cluster) Contents() *amqp.Contents { return c.contents }

// Leader returns the node that last became a queue's master, running or not.
func (c *Cluster) Leader(id history.QueueID) *Node {
	newest := record{master: replica{node: c.homeOf(id)}}
	for _, n := range c.nodes {
		if s := n.knownSite(id); s != nil && s.record.state != nonexistent && s.record.term > newest.term {
			newest = s.record
		}
	}
	return c.Node(newest.master.node)
}

// RecordHoldings ends a history with what the live queues hold.
func (c *Cluster) RecordHoldings() {
	for _, n := range c.nodes {
		for _, s := range n.sites {
			if s == nil || s.master == nil {
				continue
			}
			s.master.queue.Each(func(entry *queue.Entry, unacked bool) {
				if event := s.note(history.Held, entry, history.NoCause); unacked {
					event.Flags = history.Unacked
				}
			})
		}
	}
}

func (c *Cluster) newID() uint32 {
	c.lastID++
	return c.lastID
}

// queueID returns the one ID that a name has, however often it is deleted and declared.
func (c *Cluster) queueID(name topology.Name) history.QueueID {
	if q, _ := c.config.Topology.Queue(name); q != nil {
		return q.ID
	}
	if c.queueIDs[name] == 0 {
		c.lastQueue++
		c.queueIDs[name] = c.lastQueue
	}
	return c.queueIDs[name]
}

func (c *Cluster) everyNode() nodeSet { return setOf(history.NodeID(len(c.nodes)+1)) - 2 }

// Nodes returns every node, in order.
func (c *Cluster) Nodes() []*Node { return c.nodes }
