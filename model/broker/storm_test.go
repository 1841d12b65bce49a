package broker_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/warren/warren/model/amqp"
	"github.com/warren/warren/model/broker"
	"github.com/warren/warren/model/version"
	"github.com/warren/warren/sim"
	"github.com/warren/warren/sim/history"
)

// storm is a run of random faults under traffic. It repeats no experiment: it holds what must be true after any.
type storm struct {
	*lab
	weather
	publishers, consumers, declarers []*scriptedClient
	streams                          []*sim.Timer
	mayWipe                          func(*broker.Node) bool // nil for always
}

// weather is which faults a storm has, and how they overlap.
type weather struct {
	kinds  []string
	atOnce int
	lull   sim.Time // between one set of faults and the next
	mild   bool     // a cautious configuration must lose nothing in it
}

var (
	shutdowns = []string{"kill", "stop", "power loss"}
	anyFault  = slices.Concat(shutdowns, []string{"wipe", "freeze", "cut", "partial cut"})

	// Overlapping partitions are not mild: a node that is booting counts towards the majority of both sides.
	weathers = map[string]weather{
		"one fault at a time":   {anyFault, 1, 30 * time.Second, true},
		"overlapping shutdowns": {shutdowns, 3, 0, true},
		"overlapping faults":    {anyFault, 2, 0, false},
	}
)

// moment draws a time on one of the scales at which things race: packets, failovers and failure detection.
func (s *storm) moment() sim.Time {
	return s.random.Between(0, sim.Pick(&s.random, []sim.Time{ms, 300 * ms, 3 * time.Second, 12 * time.Second}))
}

func (s *storm) addClients() {
	id := sim.Pick(&s.random, s.cluster.Nodes()).ID()
	publisher := s.dial(id)
	publisher.send(amqp.Frame{Method: amqp.ConfirmSelect})
	s.streams = append(s.streams, publisher.stream(1+100000*len(s.publishers), 10))
	s.publishers = append(s.publishers, publisher)
	declarer := s.dial(id)
	declarer.send(amqp.Frame{Method: amqp.QueueDeclare, Flags: amqp.Durable, Args: &amqp.Args{Queue: fmt.Sprint("d", len(s.declarers))}})
	s.declarers = append(s.declarers, declarer)
	if s.random.IntN(3) == 0 {
		consumer := s.dial(id)
		consumer.acksAtOnce = true
		consumer.send(amqp.Frame{Method: amqp.BasicConsume, Args: &amqp.Args{Queue: "q"}})
		s.consumers = append(s.consumers, consumer)
	}
}

func (s *storm) strike() (undo func()) {
	n := sim.Pick(&s.random, s.cluster.Nodes())
	var others []history.NodeID
	for _, other := range s.cluster.Nodes() {
		if other != n {
			others = append(others, other.ID())
		}
	}
	kind := sim.Pick(&s.random, s.kinds)
	if kind == "wipe" && s.mayWipe != nil && !s.mayWipe(n) {
		kind = "kill"
	}
	s.Log(s.now(), kind, n.ID())
	switch kind {
	case "cut":
		return s.cut(n.ID(), others...)
	case "partial cut":
		return s.cut(n.ID(), sim.Pick(&s.random, others))
	case "freeze":
		n.Process().Freeze()
		return func() {
			n.Process().Thaw()
			s.cluster.NetworkChanged()
		}
	case "wipe":
		n.Wipe()
	case "power loss":
		n.LosePower()
	default:
		faultsByName[kind](n)
	}
	return n.Start
}

// blow strikes a few times, then heals the cluster and lets it come to rest.
func (s *storm) blow() {
	for range 3 {
		var undo []func()
		for range s.atOnce {
			s.addClients()
			s.wait(s.moment())
			undo = append(undo, s.strike())
		}
		sim.Shuffle(&s.random, undo)
		for _, heal := range undo {
			s.wait(s.moment())
			s.Log(s.now(), "undo")
			heal()
		}
		s.wait(s.lull)
	}
	for _, stream := range s.streams {
		stream.Stop()
	}
	s.cluster.SetHealing(true)
	s.wait(5 * time.Minute)
}

// survives reports whether a client still has its channel. Without heartbeats it must ask to find out.
func survives(c *scriptedClient) bool {
	return c.ended == "" && c.call(amqp.BasicQos, 0, amqp.Args{}) != socketClosed
}

func (s *storm) checkMessages(losesNothing bool) {
	var confirmed numbers
	for _, c := range s.publishers {
		confirmed = append(confirmed, c.answered(acked)...)
		if survives(c) {
			s.equal("pending on a live channel", c.answered(pending), "")
		}
	}
	delivered := s.drain(n1).numbers()
	for _, c := range s.consumers {
		delivered = append(delivered, c.got.numbers()...)
	}
	if losesNothing {
		s.equal("lost", confirmed.without(delivered), "")
	}
}

func (s *storm) checkDeclarations(losesNothing bool) {
	for i, c := range s.declarers {
		name := fmt.Sprint("d", i)
		if losesNothing && c.replies == 3 {
			s.connect(n1).must(amqp.QueueDeclare, amqp.Passive, amqp.Args{Queue: name})
		}
		if c.replies < 3 && survives(c) && c.ended == "" {
			s.Errorf("declaring %s got no reply", name)
		}
		for _, n := range s.cluster.Nodes() {
			s.connect(n.ID()).must(amqp.QueueDeclare, amqp.Durable, amqp.Args{Queue: name})
		}
	}
}

func TestClusterComesTogetherAfterAnyFaults(t *testing.T) {
	guarded := withKeys(automaticSync, "ha-promote-on-failure", whenSynced)
	for _, test := range []struct {
		name string
		setup
		mirrors  int
		cautious bool
	}{
		{"ignore", setup{policy: automaticSync}, 2, false},
		{"autoheal", setup{policy: automaticSync, partitions: broker.Autoheal}, 2, false},
		{"pause_minority", setup{policy: guarded, partitions: broker.PauseMinority}, 2, true},
		{"five nodes", setup{policy: guarded, partitions: broker.PauseMinority, nodes: 5}, 4, true},
		{"exactly two", setup{policy: amqp.Table{"ha-mode": "exactly", "ha-params": int64(2), "ha-sync-mode": "automatic"}}, 1, false},
		{"unmirrored", setup{}, 0, false},
		{"unmirrored 4.2", setup{profile: version.V4}, 0, false},
	} {
		for name, w := range weathers {
			t.Run(test.name+"/"+name, func(t *testing.T) {
				test.seeds = 20
				test.run(t, func(l *lab) {
					s := &storm{lab: l, weather: w}
					s.blow()
					l.equal("idle", l.kernel.Quiet(), true)
					l.requireWholeCluster(test.mirrors)
					s.checkMessages(test.cautious && w.mild)
					s.checkDeclarations(test.cautious && w.mild)
					l.fill(n2, 1, 3)
				})
			})
		}
	}
}
