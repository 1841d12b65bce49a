package broker

import (
	"slices"

	"github.com/warren/warren/model/amqp"
	"github.com/warren/warren/sim"
	"github.com/warren/warren/sim/deque"
	"github.com/warren/warren/sim/history"
)

// Node is one broker. Its process can be up while RabbitMQ is not running in it: booting, or paused.
type Node struct {
	cluster *Cluster
	id      history.NodeID
	process *sim.Process
	disk    *sim.Disk

	running bool
	life    uint32 // grows each time RabbitMQ stops here
	membership
	metadata
	alarms
	sites   []*site  // by QueueID
	delayer *delayer // nil until needed

	connections []*connection
	forwarders  []*forwarder
	mailbox     deque.Deque[letter]
	reading     letter
	confirming  []*channel // have confirms to send once the mailbox is empty
	flushing    []*member  // likewise
}

func newNode(c *Cluster, id history.NodeID) *Node {
	process := c.network.NewProcess(id.String())
	n := &Node{cluster: c, id: id, process: process, disk: sim.NewDisk(process, c.config.Disk), running: true, life: 1}
	n.topology = c.config.Topology
	n.peers = make([]peer, c.config.Nodes+1)
	for other := range n.peers {
		if other != 0 && other != int(id) {
			n.peers[other] = peer{member: 1, reached: 1}
		}
	}
	n.settle = n.newTimer(n.actOnLosses)
	n.unroute = n.newTimer(n.unrouteLostQueues)
	n.rest = n.newTimer(n.tryToJoin)
	n.gauge = n.newTimer(n.raiseAlarms)
	return n
}

// ID returns the node's number.
func (n *Node) ID() history.NodeID { return n.id }

// Process returns the node's process, for faults of the network.
func (n *Node) Process() *sim.Process { return n.process }

// Disk returns the node's disk.
func (n *Node) Disk() *sim.Disk { return n.disk }

// Running reports whether the node accepts clients.
func (n *Node) Running() bool { return n.running }

// ErrShutdown is what a node that stops tells its clients.
var ErrShutdown = amqp.Errorf(amqp.ConnectionForced, "broker forced connection closure with reason 'shutdown'")

// ending is how RabbitMQ stops on a node.
type ending uint8

const (
	killed ending = iota
	poweredOff
	wiped
	stopped
	lostPartition
)

func (e ending) clean() bool { return e >= stopped }

// Crash kills the process.
func (n *Node) Crash() {
	n.end(killed)
	n.kill(n.process.Kill)
}

// LosePower takes the machine down, with all that was not synced.
func (n *Node) LosePower() {
	n.end(poweredOff)
	n.kill(n.process.PowerOff)
	for _, s := range n.sites {
		if s != nil {
			if s.store.journal.LosePower(); s.member != nil {
				s.member.losePower()
			}
		}
	}
}

// Wipe kills the process and empties its disk. The definitions are imported again if no other node has them.
func (n *Node) Wipe() {
	n.end(wiped)
	n.kill(n.process.Kill)
	n.sites, n.metadata = nil, metadata{topology: n.cluster.config.Topology}
	n.freshness, n.outlivedBy = -1, n.cluster.everyNode()&^setOf(n.id)
}

// Stop shuts the node down cleanly.
func (n *Node) Stop() {
	n.end(stopped)
	n.kill(n.process.Kill)
}

// Start boots a node that is down.
func (n *Node) Start() {
	if n.process.Running() {
		return
	}
	n.process.Start()
	n.cluster.linkNodes()
	n.tryToJoin()
	n.readMail()
}

func (n *Node) kill(how func()) {
	how()
	for i := range n.peers {
		p := &n.peers[i]
		p.link, p.status, p.reached, p.suspected = nil, nil, 0, false
	}
	n.needs = 0
}

// end stops RabbitMQ and leaves the process as it is.
func (n *Node) end(how ending) {
	if n.delayer != nil {
		n.delayer.end(how)
	}
	if !n.running {
		n.noteDiskLoss(how)
		return
	}
	for _, c := range slices.Clone(n.connections) {
		if how.clean() {
			c.fail(0, ErrShutdown)
		} else {
			c.forgetChannels()
		}
	}
	for _, s := range n.sites {
		if s != nil {
			s.end(how)
		}
	}
	n.connections, n.confirming, n.flushing, n.changes, n.commits = nil, nil, nil, nil, nil
	n.gauge.Stop()
	n.mailbox.Truncate(0)
	n.leaveCluster()
	if how.clean() {
		n.announce()
	}
}

// newTimer returns a timer of the node's process, after which the node reads its mail.
func (n *Node) newTimer(fire func()) *sim.Timer {
	return n.process.NewTimer(func() {
		fire()
		n.readMail()
	})
}

func (n *Node) now() sim.Time { return n.cluster.kernel.Now() }

func (n *Node) noteChange(what history.Cause, about history.NodeID) {
	event := n.cluster.recorder.Add(history.NodeChanged)
	event.Node, event.Cause, event.Value = n.id, what, uint32(about)
}

func (n *Node) eachChannel(visit func(*channel)) {
	for _, c := range slices.Clone(n.connections) {
		for _, ch := range c.channels {
			if ch != nil && !ch.closed {
				visit(ch)
			}
		}
	}
	for _, f := range slices.Clone(n.forwarders) {
		if !f.channel.closed {
			visit(f.channel)
		}
	}
}
