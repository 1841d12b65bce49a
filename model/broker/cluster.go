// Package broker is a RabbitMQ cluster: nodes, their clients' connections and channels, and the
// replication of queues. A node knows only its own state and what reached it over the simulated network.
// It must know nothing of applications, scenarios or checkers.
package broker

import (
	"encoding/base64"
	"encoding/binary"
	"time"

	"github.com/warren/warren/model/amqp"
	"github.com/warren/warren/model/queue"
	"github.com/warren/warren/model/raft"
	"github.com/warren/warren/model/replica"
	"github.com/warren/warren/model/topology"
	"github.com/warren/warren/model/trap"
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
	Disk              sim.DiskSpeed
	PublishTime       sim.Time             // that a node takes over each publish
	ConsumerTimeout   sim.Time             // zero for none
	Limits            [resourceCount]int64 // of each node's messages, in bytes, before it raises an alarm; zero for none
	Epoch             amqp.Timestamp       // the date at time zero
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
	names    sim.Rand
	nodes    []*Node
	traps    trap.Traps
	limited  bool // in some resource, so that queues must be weighed

	// Sources of unique names, which a real node makes from its own name and a counter.
	channels    numbered[*channel] // the open ones, by Channel.ID
	lastChannel uint32
	queueIDs    map[topology.Name]history.QueueID
	lastQueue   history.QueueID
	spareQueues []history.QueueID
	lastSerial  uint64
	lastID      uint32

	lastHeld map[history.QueueID][]queue.Entry // by each dead master; only to explain a loss
	circling int                               // dead letters that have gone round a cycle
	redial   *sim.Timer
	mend     *sim.Timer
	healing  bool
	reseed   *sim.Timer

	founding     map[history.QueueID]record // of the quorum queues and streams that were there at time zero
	raftMessages raft.Pool[replica.Command]

	progress       uint64
	retrying       bool // a dead letter has had to wait for a retry
	timeoutsWaived bool
}

// NewCluster starts a cluster.
func NewCluster(config Config, network *sim.Network, recorder *history.Recorder, contents *amqp.Contents) *Cluster {
	kernel := network.Kernel()
	c := &Cluster{
		config: config, profile: config.Topology.Profile(), kernel: kernel, network: network,
		recorder: recorder, contents: contents, random: kernel.Stream("cluster"), names: kernel.Stream("names"),
		founding: map[history.QueueID]record{}, queueIDs: map[topology.Name]history.QueueID{},
		lastHeld: map[history.QueueID][]queue.Entry{}, limited: config.Limits != usage{},
	}
	c.redial = kernel.NewTimer(c.linkNodes)
	c.mend = kernel.NewTimer(c.mendSplit)
	c.reseed = kernel.NewTimer(c.reseedStrandedGroups)
	for i := range config.Nodes {
		c.nodes = append(c.nodes, newNode(c, history.NodeID(i+1)))
	}
	c.linkNodes()
	for _, q := range config.Topology.Queues() {
		c.lastQueue = q.ID
		if q.Type() == topology.Classic {
			c.placeQueue(q.ID)
		} else {
			c.placeGroup(q)
		}
	}
	for _, n := range c.nodes {
		n.readMail()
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
		first.mirrors = append(first.mirrors, holder{node: node, life: 1, id: c.newID(), synced: true})
	}
	home.site(id).startMaster(&first, nil, history.Declared)
	for _, n := range c.nodes {
		n.site(id).install(first)
	}
	home.site(id).master.watch()
}

func (c *Cluster) homeOf(id history.QueueID) history.NodeID { return max(1, c.config.Homes[id]) }

// Node returns the node of that number.
func (c *Cluster) Node(id history.NodeID) *Node { return c.nodes[id-1] }

// Size returns the number of nodes.
func (c *Cluster) Size() int { return len(c.nodes) }

// Contents returns the table that holds the contents of this cluster's messages.
func (c *Cluster) Contents() *amqp.Contents { return c.contents }

// Leader returns the node that last became a queue's master or leader, running or not.
func (c *Cluster) Leader(id history.QueueID) *Node {
	newest := leadership{node: c.homeOf(id)}
	for _, n := range c.nodes {
		s := n.knownSite(id)
		if s == nil || s.record.state == nonexistent {
			continue
		}
		known := s.leader
		if s.record.state != replicated {
			known = leadership{incarnation: s.record.term, node: s.record.master.node}
		}
		if known.follows(newest) {
			newest = known
		}
	}
	return c.Node(newest.node)
}

// Depth returns how many messages a queue has, ready or unacknowledged, as its management API would.
// It reports false if the queue is down.
func (c *Cluster) Depth(id history.QueueID) (int, bool) {
	switch s := c.Leader(id).knownSite(id); {
	case s != nil && s.master != nil:
		return s.master.queue.Len(), true
	case s != nil && s.member != nil && s.member.leader != nil && s.member.machine.Queue != nil:
		return s.member.machine.Queue.Len(), true
	}
	return 0, false
}

// RecordHoldings ends a history with what the live queues hold.
func (c *Cluster) RecordHoldings() {
	for _, n := range c.nodes {
		n.eachSite((*site).recordHoldings)
	}
}

func (s *site) recordHoldings() {
	var flags history.Flags
	hold := func(entry *queue.Entry, unacked bool) {
		event := s.note(history.Held, entry, history.NoCause)
		if event.Flags = flags; unacked {
			event.Flags = history.Unacked
		}
	}
	switch m := s.member; {
	case s.master != nil:
		s.master.queue.Each(hold)
	case m != nil && m.raft.Leading() && s.node.cluster.Leader(s.id) == s.node:
		if m.machine.Stream != nil {
			flags = history.Retained
		}
		m.machine.Each(hold)
		flags = history.DeadLettered
		for i := range m.machine.Dead {
			hold(&m.machine.Dead[i].Entry, false)
		}
	}
}

// Progress returns a number that changes whenever the broker moves a message on by itself: a dead letter gets
// its confirm, or a delivery is taken back for another try.
func (c *Cluster) Progress() uint64 { return c.progress }

// LongestRetry returns the longest that the cluster waits to try something again that may never work.
func (c *Cluster) LongestRetry() sim.Time {
	if c.retrying {
		return forwardRetry
	}
	return 0
}

func (c *Cluster) channel(id uint32) *channel {
	if ch := c.channels.find(uint64(id)); ch != nil {
		return *ch
	}
	return nil
}

func (c *Cluster) date() amqp.Timestamp {
	return c.config.Epoch + amqp.Timestamp(c.kernel.Now()/time.Second)
}

// newName returns a name that nobody else has, in the form of RabbitMQ's.
func (c *Cluster) newName(prefix string) string {
	unique := binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(nil, c.names.Uint64()), c.names.Uint64())
	return prefix + base64.RawURLEncoding.EncodeToString(unique)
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
	switch spares := len(c.spareQueues); {
	case c.queueIDs[name] != 0:
	case spares > 0:
		c.queueIDs[name], c.spareQueues = c.spareQueues[spares-1], c.spareQueues[:spares-1]
	default:
		c.lastQueue++
		c.queueIDs[name] = c.lastQueue
	}
	return c.queueIDs[name]
}

func (c *Cluster) everyNode() nodeSet { return setOf(history.NodeID(len(c.nodes)+1)) - 2 }

// Nodes returns every node, in order.
func (c *Cluster) Nodes() []*Node { return c.nodes }
