// Package model puts a cluster, its applications and their faults together, and runs them to the end.
// It writes a history, and must know nothing of how that is judged.
package model

import (
	"time"

	"github.com/warren/warren/model/amqp"
	"github.com/warren/warren/model/app"
	"github.com/warren/warren/model/broker"
	"github.com/warren/warren/model/fault"
	"github.com/warren/warren/model/store"
	"github.com/warren/warren/model/trap"
	"github.com/warren/warren/sim"
	"github.com/warren/warren/sim/history"
)

// Plan is everything about a run but its seed. Clients are numbered producers first.
type Plan struct {
	Broker          broker.Config
	Network         sim.LinkSpeed
	Database, Cache store.Config
	Producers       []app.ProducerConfig
	Consumers       []app.ConsumerConfig
	Faults          []fault.Fault
	Failpoints      []fault.Failpoint
	Only            app.Selection
	Detailed        bool // as app.Env's
	MaxSteps        uint64
	Watcher         Watcher // or nil
}

// Watcher is told of sites, and changes nothing.
type Watcher interface {
	Passed(at trap.Passage, now sim.Time)
	// Sprung follows the Passed that has set a fault off.
	Sprung(f *fault.Fault, at trap.Passage)
}

// Ending is how a run ended.
type Ending struct {
	CutShort string // why it did not get to its end, as words that follow "the run"; empty if it did
	Digest   uint64
	Steps    uint64
	Bytes    int64
	Rows     map[string]string // that users' handlers have left in the database
}

// Horizon is the latest virtual time, well short of overflow with any timer added.
const Horizon = 100 * 365 * 24 * time.Hour

// futileRounds is how often every client may retry, with nothing else left to happen, before it is stuck.
const futileRounds = 10

// World is one run. Add its clients to Apps, call Begin, step its Kernel, and call End.
type World struct {
	Kernel  *sim.Kernel
	Cluster *broker.Cluster
	Apps    *app.Env
	plan    *Plan
}

// Run simulates a plan and feeds its history to the readers.
func Run(plan *Plan, seed uint64, readers ...history.Reader) Ending {
	w := NewWorld(plan, seed, readers...)
	defer w.Apps.Close()
	for i := range plan.Producers {
		w.Apps.AddProducer(&plan.Producers[i])
	}
	for i := range plan.Consumers {
		w.Apps.AddConsumer(&plan.Consumers[i])
	}
	w.Begin()
	w.RunToEnd()
	return w.End()
}

// NewWorld starts a plan's cluster and stores, with no clients.
func NewWorld(plan *Plan, seed uint64, readers ...history.Reader) *World {
	kernel := sim.NewKernel(seed)
	network := sim.NewNetwork(kernel, plan.Network)
	recorder := history.NewRecorder(kernel, readers...)
	contents := &amqp.Contents{}
	cluster := broker.NewCluster(plan.Broker, network, recorder, contents)
	return &World{Kernel: kernel, Cluster: cluster, plan: plan, Apps: &app.Env{
		Seed: seed, Network: network, Recorder: recorder, Contents: contents, Nodes: cluster.Size(), Traps: cluster.Traps(), Only: plan.Only, Detailed: plan.Detailed,
		Database: &store.Database{Server: store.NewServer(plan.Database, kernel.Stream("database"))},
		Cache:    &store.Cache{Server: store.NewServer(plan.Cache, kernel.Stream("cache"))},
		QueueTTL: func(id history.QueueID) sim.Time {
			_, settings := plan.Broker.Topology.QueueByID(id)
			return settings.TTL
		},
		Livelocked: cluster.WaiveTimeouts, Depth: cluster.Depth,
		Dial: func(node history.NodeID, from *sim.Process, client history.ClientID, heartbeat sim.Time) *sim.Socket[amqp.Frame] {
			return cluster.Node(node).Dial(from, client, heartbeat)
		},
	}}
}

// Begin sets the faults going.
func (w *World) Begin() {
	injector := &fault.Injector{Cluster: w.Cluster, Apps: w.Apps, NetTickTime: w.plan.Broker.NetTickTime}
	if watcher := w.plan.Watcher; watcher != nil {
		w.Cluster.Traps().Watch(func(at trap.Passage) { watcher.Passed(at, w.Kernel.Now()) })
		injector.Sprung = watcher.Sprung
	}
	injector.Schedule(w.plan.Faults, w.plan.Failpoints)
}

// RunToEnd steps until nothing is left to happen but retries that have stopped getting anywhere.
func (w *World) RunToEnd() {
	kernel, cluster, apps := w.Kernel, w.Cluster, w.Apps
	var progress uint64
	var futile sim.Time
	for kernel.Abandoned() == "" {
		if kernel.Quiet() {
			next, retrying := kernel.Next()
			if latest := apps.Progress() + cluster.Progress(); progress != latest {
				progress, futile = latest, 0
			}
			if futile += next - kernel.Now(); !retrying || futile > futileRounds*max(apps.LongestRetry(), cluster.LongestRetry()) {
				return
			}
		}
		w.Step()
	}
}

// Step fires the next timer, or abandons a run that has gone on too long.
func (w *World) Step() {
	switch kernel := w.Kernel; {
	case kernel.Steps() >= w.plan.MaxSteps:
		kernel.Abandon("ran out of events (max_events) before the end")
	case kernel.Now() >= Horizon:
		kernel.Abandon("had not ended after 100 years of virtual time")
	default:
		kernel.Step()
	}
}

// End closes the history with what is left.
func (w *World) End() Ending {
	if w.Kernel.Abandoned() == "" {
		w.Apps.RecordLeftovers()
		w.Cluster.RecordHoldings()
	}
	w.Apps.Recorder.Flush()
	return Ending{
		CutShort: w.Kernel.Abandoned(), Digest: w.Apps.Recorder.Digest(), Steps: w.Kernel.Steps(), Bytes: w.Apps.Network.Bytes(), Rows: w.Apps.Rows(),
	}
}
