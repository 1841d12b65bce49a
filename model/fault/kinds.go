package fault

import (
	"cmp"
	"slices"
	"time"

	"github.com/warren/warren/model/app"
	"github.com/warren/warren/model/broker"
	"github.com/warren/warren/model/store"
	"github.com/warren/warren/model/trap"
	"github.com/warren/warren/sim"
)

// Name names a kind of fault.
type Name string

// Targets is a set of the sorts of thing that faults strike.
type Targets uint8

// The sorts.
const (
	Nodes Targets = 1 << iota
	Producers
	Consumers
	Databases
	Caches

	Clients = Producers | Consumers
)

// Reach is what of a client a fault needs a hold on.
type Reach uint8

// The reaches. Real clients can be given the first, and as commands the second.
const (
	Connections Reach = iota
	Processes
	Insides
)

// Kind is one kind of fault.
type Kind struct {
	Name      Name
	Targets   Targets
	Site      trap.Site // the only moment at which it can happen, if there is one
	TakesDown bool      // it takes a node out of the cluster
	Kills     bool      // it leaves its target no time to finish anything
	Silent    bool      // others find out only by timing out
	OnlySlows bool      // it matters mostly by setting the scene for another
	Reach     Reach     // how far into a client it must get
	Options   []string  // the keys that only some kinds take

	weight       int  // if not the usual for its sort
	cuts         bool // its connections
	begins, ends string
	strike       func(*strike) (undo func())
}

// What a fault does when it does not say how much.
const (
	defaultDelay = 100 * time.Millisecond
	defaultLoss  = sim.Certain / 10
)

var kinds = []*Kind{
	{Name: "drop-packets", Targets: Nodes | Clients, OnlySlows: true, Options: []string{"loss"}, strike: dropPackets, begins: "starts to lose packets", ends: "stops losing packets"},
	{Name: "delay", Targets: Nodes | Clients, OnlySlows: true, Options: []string{"by"}, strike: delay, begins: "gets a slow network", ends: "has a fast network again"},
	{Name: "reset-connection", Targets: Clients, cuts: true, strike: resetConnection, begins: "has its connection reset"},
	{Name: "blackhole", Targets: Clients, Silent: true, cuts: true, strike: blackhole, begins: "has its connection silently cut"},
	{Name: "lose-ack", Targets: Consumers, Site: trap.AckInFlight, cuts: true, strike: resetConnection, begins: "loses its connection with an ack in flight"},
	{Name: "lose-confirm", Targets: Producers, Site: trap.ConfirmInFlight, cuts: true, strike: resetConnection, begins: "loses its connection with a confirm in flight"},
	{Name: "partition", Targets: Nodes, TakesDown: true, Silent: true, Options: []string{"from", "direction"}, strike: partition, begins: "is cut off from the other nodes", ends: "can reach the other nodes again"},
	{Name: "crash-node", Targets: Nodes, TakesDown: true, Kills: true, strike: endNode((*broker.Node).Crash), begins: "crashes", ends: "restarts"},
	{Name: "power-loss", Targets: Nodes, TakesDown: true, Silent: true, Kills: true, strike: endNode((*broker.Node).LosePower), begins: "loses power", ends: "restarts"},
	{Name: "stop-node", Targets: Nodes, TakesDown: true, strike: endNode((*broker.Node).Stop), begins: "shuts down", ends: "restarts"},
	{Name: "wipe-node", Targets: Nodes, TakesDown: true, Kills: true, strike: endNode((*broker.Node).Wipe), begins: "crashes and loses its disk", ends: "restarts with an empty disk"},
	{Name: "pause-node", Targets: Nodes, weight: 3, TakesDown: true, Silent: true, strike: pause, begins: "freezes", ends: "thaws"},
	{Name: "slow-disk", Targets: Nodes, OnlySlows: true, Options: []string{"by"}, strike: slowDisk, begins: "gets a slow disk", ends: "has a fast disk again"},
	{Name: "memory-alarm", Targets: Nodes, OnlySlows: true, strike: runShort(broker.Memory), begins: "runs short of memory", ends: "has enough memory again"},
	{Name: "disk-alarm", Targets: Nodes, OnlySlows: true, strike: runShort(broker.DiskSpace), begins: "runs short of disk space", ends: "has enough disk space again"},
	{Name: "crash-consumer", Targets: Consumers, Reach: Processes, Kills: true, strike: endClient((*app.Client).Crash), begins: "crashes", ends: "restarts"},
	{Name: "stop-consumer", Targets: Consumers, Reach: Processes, strike: endClient((*app.Client).Stop), begins: "is stopped for a deploy", ends: "starts again"},
	{Name: "pause-consumer", Targets: Consumers, Reach: Insides, Silent: true, strike: pause, begins: "freezes", ends: "thaws"},
	{Name: "slow-handler", Targets: Consumers, OnlySlows: true, Reach: Insides, Options: []string{"by"}, strike: slowHandler, begins: "has a handler held up"},
	{Name: "pause-producer", Targets: Producers, OnlySlows: true, Reach: Insides, Silent: true, strike: pause, begins: "freezes", ends: "thaws"},
	{Name: "crash-producer", Targets: Producers, Reach: Processes, Kills: true, strike: endClient((*app.Client).Crash), begins: "crashes", ends: "restarts"},
	{Name: "store-outage", Targets: Databases | Caches, Reach: Insides, strike: afflictStore((*store.Server).AddOutages), begins: "becomes unreachable", ends: "is reachable again"},
	{Name: "store-timeout", Targets: Databases | Caches, Reach: Insides, strike: afflictStore((*store.Server).AddTimeouts), begins: "starts to time out, committing or not", ends: "answers again"},
	{Name: "cache-wipe", Targets: Caches, Reach: Insides, strike: wipeCache, begins: "loses all its keys"},
}

// Choices lists the values.
func (Name) Choices() []Name {
	var names []Name
	for _, kind := range kinds {
		names = append(names, kind.Name)
	}
	return names
}

// Kind returns the kind of that name, which must be one of Choices.
func (n Name) Kind() *Kind {
	return kinds[slices.IndexFunc(kinds, func(kind *Kind) bool { return kind.Name == n })]
}

// Weight is how often chaos draws the kind. It favours those that destroy state or end a role.
func (k *Kind) Weight() int {
	switch {
	case k.weight != 0:
		return k.weight
	case k.TakesDown:
		return 12
	case k.Kills:
		return 8
	case k.OnlySlows:
		return 1
	}
	return 4
}

// Lasts reports whether the fault has an end, rather than being over at once.
func (k *Kind) Lasts() bool { return k.ends != "" }

func dropPackets(s *strike) func() {
	losses := &s.holds(s.process()).losses
	loss := cmp.Or(s.Loss, defaultLoss)
	apply := func() { s.process().SetLoss(slices.Max(append([]sim.Chance{0}, *losses...))) }
	*losses = append(*losses, loss)
	apply()
	return func() {
		i := slices.Index(*losses, loss)
		*losses = slices.Delete(*losses, i, i+1)
		apply()
	}
}

func delay(s *strike) func() {
	by := cmp.Or(s.By, defaultDelay)
	s.process().AddDelay(by)
	return func() { s.process().AddDelay(-by) }
}

func slowDisk(s *strike) func() {
	by := cmp.Or(s.By, defaultDelay)
	s.node.Disk().AddSlowdown(by)
	return func() { s.node.Disk().AddSlowdown(-by) }
}

func slowHandler(s *strike) func() {
	s.client.Stall(cmp.Or(s.By, defaultDelay))
	return nil
}

func runShort(of broker.Resource) func(*strike) func() {
	return func(s *strike) func() {
		s.node.AddShortage(of, 1)
		return func() { s.node.AddShortage(of, -1) }
	}
}

func resetConnection(s *strike) func() {
	for _, socket := range s.client.Sockets() {
		socket.Reset()
	}
	return nil
}

func blackhole(s *strike) func() {
	for _, socket := range s.client.Sockets() {
		socket.Blackhole()
	}
	return nil
}

func partition(s *strike) func() {
	each := func(change func(from, to *sim.Process)) {
		for _, other := range s.Cluster.Nodes() {
			if other == s.node || s.From != 0 && other.ID() != s.From {
				continue
			}
			if s.Direction != Inbound {
				change(s.process(), other.Process())
			}
			if s.Direction != Outbound {
				change(other.Process(), s.process())
			}
		}
	}
	each(s.Apps.Network.Cut)
	return func() {
		each(s.Apps.Network.Repair)
		s.Cluster.NetworkChanged()
	}
}

func pause(s *strike) func() {
	s.process().Freeze()
	return s.lastToLetGo(&s.holds(s.process()).frozen, func() {
		s.process().Thaw()
		s.Cluster.NetworkChanged()
	})
}

func endNode(how func(*broker.Node)) func(*strike) func() {
	return func(s *strike) func() {
		how(s.node)
		return s.lastToLetGo(&s.holds(s.process()).down, s.node.Start)
	}
}

func endClient(how func(*app.Client)) func(*strike) func() {
	return func(s *strike) func() {
		how(s.client)
		return s.lastToLetGo(&s.holds(s.process()).down, s.client.Restart)
	}
}

// lastToLetGo makes overlapping faults of one target end together.
func (s *strike) lastToLetGo(holders *int, undo func()) func() {
	s.sharers = holders
	*holders++
	return func() {
		if *holders--; *holders == 0 {
			undo()
		}
	}
}

func afflictStore(add func(*store.Server, int)) func(*strike) func() {
	return func(s *strike) func() {
		server := s.Apps.Server(s.Aim.Store)
		add(server, 1)
		return func() { add(server, -1) }
	}
}

func wipeCache(s *strike) func() {
	s.Apps.Cache.Wipe()
	return nil
}
