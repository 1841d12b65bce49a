package broker_test

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/warren/warren/model/amqp"
	"github.com/warren/warren/model/broker"
	"github.com/warren/warren/model/topology"
	"github.com/warren/warren/model/version"
	"github.com/warren/warren/sim"
	"github.com/warren/warren/sim/history"
)

// The tests that use a lab repeat experiments made on real brokers. What they expect was
// observed on RabbitMQ 3.10.8, and on 4.2.5 where they name that profile.

const (
	n1 history.NodeID = iota + 1
	n2
	n3
)

const (
	ms        = time.Millisecond
	labQueue  = history.QueueID(1)
	labSeeds  = 10
	labSettle = time.Second // ample for a failover, a join or a small sync
)

var (
	manualSync    = amqp.Table{"ha-mode": "all"}
	automaticSync = amqp.Table{"ha-mode": "all", "ha-sync-mode": "automatic"}
	quorum        = amqp.Table{"x-queue-type": "quorum"}
	kill          = (*broker.Node).Crash
	stop          = (*broker.Node).Stop
)

// setup describes a cluster with one durable queue, "q". By default it is three nodes of 3.10, and q is on n1.
type setup struct {
	profile    *version.Profile
	nodes      int
	partitions broker.PartitionHandling
	home       history.NodeID
	policy     amqp.Table
	arguments  amqp.Table
	latency    sim.Time
	seeds      uint64
}

// lab is one run of an experiment.
type lab struct {
	rapid.TB
	kernel  *sim.Kernel
	network *sim.Network
	cluster *broker.Cluster
	clients *sim.Process
	random  sim.Rand
	watch   func() // if set, it follows every event
}

// run repeats an experiment over seeds, up to the first that fails.
func (s setup) run(t *testing.T, experiment func(l *lab)) {
	t.Helper()
	for seed := uint64(1); seed <= cmp.Or(s.seeds, labSeeds) && !t.Failed(); seed++ {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) { experiment(s.start(t, seed)) })
	}
}

func (s setup) start(t rapid.TB, seed uint64) *lab {
	declared := topology.New(cmp.Or(s.profile, version.V3))
	declared.AddVhost("/")
	q := topology.Queue{Name: topology.Name{Vhost: "/", Name: "q"}, ID: labQueue, Durable: true, Arguments: s.arguments}
	if err := declared.DeclareQueue(q); err != nil {
		t.Fatal(err)
	}
	if s.policy != nil {
		if err := declared.SetPolicy(policyOf(s.policy)); err != nil {
			t.Fatal(err)
		}
	}
	kernel := sim.NewKernel(seed)
	network := sim.NewNetwork(kernel, sim.LinkSpeed{Latency: cmp.Or(s.latency, 200*time.Microsecond), BytesPerSecond: 1e9})
	config := broker.Config{
		Topology: declared, Homes: map[history.QueueID]history.NodeID{labQueue: s.home}, Nodes: cmp.Or(s.nodes, 3),
		PartitionHandling: s.partitions, NetTickTime: 5 * time.Second, Disk: sim.DiskSpeed{Write: 250 * time.Microsecond, Sync: 100 * time.Microsecond},
		PublishTime: declared.Profile().PublishTime, ConsumerTimeout: declared.Profile().ConsumerTimeout,
	}
	cluster := broker.NewCluster(config, network, history.NewRecorder(kernel), &amqp.Contents{})
	return &lab{t, kernel, network, cluster, network.NewProcess("clients"), kernel.Stream("lab"), nil}
}

func policyOf(definition amqp.Table) topology.Policy {
	return topology.Policy{Name: topology.Name{Vhost: "/", Name: "ha"}, Pattern: "^q$", ApplyTo: "queues", Definition: definition}
}

// withKeys returns a policy with more keys, leaving out those whose value is empty.
func withKeys(policy amqp.Table, keysAndValues ...string) amqp.Table {
	policy = maps.Clone(policy)
	for pair := range slices.Chunk(keysAndValues, 2) {
		if pair[1] != "" {
			policy[pair[0]] = pair[1]
		}
	}
	return policy
}

func (l *lab) node(id history.NodeID) *broker.Node     { return l.cluster.Node(id) }
func (l *lab) view(id history.NodeID) broker.QueueView { return l.node(id).View(labQueue) }
func (l *lab) now() sim.Time                           { return l.kernel.Now() }

func (l *lab) wait(span sim.Time) {
	until := l.now() + span
	for at, due := l.kernel.Next(); l.watch != nil && due && at <= until; at, due = l.kernel.Next() {
		l.kernel.Step()
		l.watch()
	}
	l.kernel.RunUntil(until)
}

func (l *lab) setPolicy(definition amqp.Table) {
	l.Helper()
	if err := l.node(n1).SetPolicy(policyOf(definition)); err != nil {
		l.Fatal(err)
	}
	l.wait(labSettle)
}

// takeDown strikes a node, lets the others react, and returns when it struck.
func (l *lab) takeDown(id history.NodeID, fault func(*broker.Node)) sim.Time {
	at := l.now()
	fault(l.node(id))
	l.wait(labSettle)
	return at
}

func (l *lab) bringUp(id history.NodeID) {
	l.node(id).Start()
	l.wait(labSettle)
}

func (l *lab) restart(id history.NodeID, fault func(*broker.Node)) {
	l.takeDown(id, fault)
	l.bringUp(id)
}

// cut drops the packets between a node and others, both ways, until the function that it returns is called.
func (l *lab) cut(id history.NodeID, from ...history.NodeID) (heal func()) {
	each := func(change func(from, to *sim.Process)) {
		for _, other := range from {
			change(l.node(id).Process(), l.node(other).Process())
			change(l.node(other).Process(), l.node(id).Process())
		}
	}
	each(l.network.Cut)
	return func() {
		each(l.network.Repair)
		l.cluster.NetworkChanged()
	}
}

// fill publishes persistent messages to q and requires their confirms.
func (l *lab) fill(through history.NodeID, first, last int) {
	l.Helper()
	c := l.publisher(through)
	c.publish(first, last)
	l.wait(50 * ms)
	l.equal("confirmed", c.answered(acked), numbersFrom(first, last))
	c.close()
}

// drain takes all that q holds.
func (l *lab) drain(through history.NodeID) deliveries { return l.drainQueue(through, "q") }

func (l *lab) drainQueue(through history.NodeID, queue string) deliveries {
	l.Helper()
	c := l.connect(through)
	c.must(amqp.BasicConsume, amqp.NoAck, amqp.Args{Queue: queue})
	l.wait(labSettle)
	c.close()
	return c.got
}

// equal compares two values as they print.
func (l *lab) equal(what string, got, want any) {
	l.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		l.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func between[T cmp.Ordered](l *lab, what string, got, least, most T) {
	l.Helper()
	if got < least || got > most {
		l.Errorf("%s: got %v, want from %v to %v", what, got, least, most)
	}
}

// requireWholeCluster checks that all nodes run as one cluster and agree on q, which has that many mirrors in sync.
func (l *lab) requireWholeCluster(syncedMirrors int) {
	l.Helper()
	for _, n := range l.cluster.Nodes() {
		l.equal(fmt.Sprint(n.ID(), " running"), n.Running(), true)
		l.equal(fmt.Sprint("nodes seen by ", n.ID()), n.ClusterSize(), l.cluster.Size())
		l.equal(fmt.Sprint("q as seen by ", n.ID()), l.view(n.ID()), l.view(n1))
	}
	l.equal("q has a master", l.view(n1).Master != 0, true)
	l.equal("synchronised mirrors", l.view(n1).Synced, syncedMirrors)
}
