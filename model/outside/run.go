// Package outside puts real applications in a simulated world. It carries their frames over the simulated network,
// lets faults reach them, and writes into the history what they have seen and reported. It must know nothing of
// sockets, goroutines or a wall clock.
package outside

import (
	"slices"

	"github.com/warren/warren/model"
	"github.com/warren/warren/model/amqp"
	"github.com/warren/warren/model/app"
	"github.com/warren/warren/model/broker"
	"github.com/warren/warren/model/fault"
	"github.com/warren/warren/model/topology"
	"github.com/warren/warren/model/trap"
	"github.com/warren/warren/sim"
	"github.com/warren/warren/sim/history"
)

// Config describes a run. The plan's producers and consumers only name the program's parts, unless they are simulated.
type Config struct {
	Plan      model.Plan
	Cast      history.Cast // whose last client stands for the whole program
	Simulated []bool       // by producer
	Vhost     string
	Label     func(topology.Name) string
	// Debts returns what a content owes if it is routed by a topology. The producer is -1 for none of the plan's.
	Debts func(t *topology.Topology, vhost string, content *amqp.Content, producer int) (history.Route, history.Urgency)
}

// Sites are those that a real client passes.
var Sites = map[fault.Targets][]trap.Site{
	fault.Producers: {trap.AfterPublishing, trap.ConfirmInFlight, trap.AfterConfirm},
	fault.Consumers: {trap.AfterDelivery, trap.AfterEffect, trap.AckInFlight},
}

// Process is a program that faults can end. None of its methods may wait.
type Process interface {
	Kill()
	Terminate()
	Restart()
}

// Run is one seed, with real clients.
type Run struct {
	// Process must be set before the first Advance if the plan has faults that end a client.
	Process Process

	config  *Config
	world   *model.World
	log     history.Log
	machine *sim.Process
	random  sim.Rand

	producers []*party // by the plan's; nil if simulated
	consumers []*party
	program   *party
	links     []*Link
	passing   *Link // whose frame is at a site

	catalogue
	ledger
	pace
}

// New starts a cluster. Nothing happens until Advance.
func New(config *Config, seed uint64) *Run {
	r := &Run{config: config, log: history.Log{Cast: config.Cast}}
	cast := &r.log.Cast
	cast.Queues, cast.Clients, cast.Groups = slices.Clone(cast.Queues), slices.Clone(cast.Clients), slices.Clone(cast.Groups)
	cast.Routes, cast.Urgencies = slices.Clone(cast.Routes), slices.Clone(cast.Urgencies)
	plan := config.Plan
	plan.Watcher = watcher{r, config.Plan.Watcher}
	r.world = model.NewWorld(&plan, seed, history.NewUnpacker(recording{r}))
	r.machine, r.random = r.world.Apps.Network.NewProcess("program"), r.world.Kernel.Stream("load balancer")
	r.catalogue, r.ledger = newCatalogue(), newLedger()
	r.addParties()
	r.world.Begin()
	return r
}

// addParties gives every client of the cast its number.
func (r *Run) addParties() {
	plan := &r.config.Plan
	for i := range plan.Producers {
		var p *party
		if config := &plan.Producers[i]; r.config.Simulated[i] {
			r.world.Apps.AddProducer(config)
		} else if config.Outbox != nil {
			p = r.addParty(1 + config.Outbox.Relays)
		} else {
			p = r.addParty(1)
		}
		r.producers = append(r.producers, p)
	}
	for i := range plan.Consumers {
		r.consumers = append(r.consumers, r.addParty(len(plan.Consumers[i].InstanceNames())))
		r.addGroup(i, r.consumers[i].client.ID(), r.consumers[i])
	}
	r.program = r.addParty(1)
}

// Kernel returns the run's clock.
func (r *Run) Kernel() *sim.Kernel { return r.world.Kernel }

// Cluster returns the run's cluster.
func (r *Run) Cluster() *broker.Cluster { return r.world.Cluster }

// Vhost returns the scenario's.
func (r *Run) Vhost() string { return r.config.Vhost }

// Admit returns the node that a connection to one gets to, or zero if that does not answer. Asked for zero, it picks one
// that does, as a load balancer would.
func (r *Run) Admit(wanted history.NodeID) history.NodeID {
	answering := slices.DeleteFunc(slices.Clone(r.Cluster().Nodes()), func(n *broker.Node) bool {
		return wanted != 0 && n.ID() != wanted || !n.Running() || !r.world.Apps.Network.CanTalk(r.machine, n.Process())
	})
	if len(answering) == 0 {
		return 0
	}
	return sim.Pick(&r.random, answering).ID()
}

func (r *Run) note(kind history.Kind, client history.ClientID, m *message) *history.Event {
	event := r.world.Apps.Recorder.Add(kind)
	if event.Client = client; m != nil {
		event.Message = m.id
	}
	return event
}

var ofACopy = []history.Kind{
	history.Enqueued, history.Refused, history.Delivered, history.Requeued, history.Removed, history.Delayed, history.Restored, history.LeftBehind, history.Held,
}

// recording keeps the history. After its end, only reports count.
type recording struct{ *Run }

func (r recording) Read(events []history.Event) {
	for _, e := range events {
		untracked := e.Message == 0 && slices.Contains(ofACopy, e.Kind)
		if !untracked && (!r.ended || e.Kind == history.Applied || (e.Kind == history.Sent || e.Kind == history.Owed) && e.Client == r.program.client.ID()) {
			r.log.Events = append(r.log.Events, e)
		}
	}
}

// watcher learns when a publish is routed, and passes on what it sees.
type watcher struct {
	run  *Run
	next model.Watcher
}

func (w watcher) Passed(at trap.Passage, now sim.Time) {
	if at.Site == trap.Routed {
		w.run.routed(at.Message, at.Node)
	}
	if w.next != nil {
		w.next.Passed(at, now)
	}
}

func (watcher) Sprung(*fault.Fault, trap.Passage) {}

// party is the program in one of the scenario's roles. It implements app.Outsider.
type party struct {
	run    *Run
	client *app.Client
}

// addParty takes the numbers of so many instances, which a real program cannot be told apart into.
func (r *Run) addParty(instances int) *party {
	p := &party{run: r}
	p.client = r.world.Apps.AddOutsider(r.machine, p)
	for range instances - 1 {
		r.world.Apps.AddOutsider(r.machine, p)
	}
	return p
}

func (p *party) links() []*Link {
	if l := p.run.passing; l != nil && slices.Contains(l.parties, p) {
		return []*Link{l}
	}
	return slices.DeleteFunc(slices.Clone(p.run.links), func(l *Link) bool { return !slices.Contains(l.parties, p) })
}

func (p *party) Sockets() (sockets []*sim.Socket[amqp.Frame]) {
	for _, l := range p.links() {
		sockets = append(sockets, l.socket)
	}
	return sockets
}

func (p *party) HasMessages() bool {
	return slices.ContainsFunc(p.links(), (*Link).hasMessages) ||
		slices.ContainsFunc(p.run.groups, func(g *group) bool { return g.party == p && g.reports && g.awaited > 0 })
}

// Crash leaves the connections to end as the process does, so that what it had written still arrives.
func (p *party) Crash() { p.run.Process.Kill() }

func (p *party) Stop() { p.run.Process.Terminate() }

func (p *party) Restart() { p.run.Process.Restart() }
