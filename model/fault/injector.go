package fault

import (
	"cmp"
	"fmt"
	"time"

	"github.com/warren/warren/model/app"
	"github.com/warren/warren/model/broker"
	"github.com/warren/warren/sim"
	"github.com/warren/warren/sim/history"
)

// Injector makes faults happen, and heals once the last is over.
type Injector struct {
	Cluster     *broker.Cluster
	Apps        *app.Env
	NetTickTime sim.Time

	unfinished int      // faults that are scheduled, or have yet to run their time
	openEnded  []func() // undo the faults with no length of their own
	held       map[*sim.Process]*holds
}

// holds is what overlapping faults are doing to one process.
type holds struct {
	down, frozen int
	losses       []sim.Chance
}

// strike is a fault with its target decided.
type strike struct {
	*Injector
	*Fault
	index   int
	node    *broker.Node
	client  *app.Client
	sharers *int // how many faults, this one included, hold its target down or frozen
}

// Schedule sets a run's faults going. Call it once, at time zero.
func (in *Injector) Schedule(faults []Fault) {
	in.held = map[*sim.Process]*holds{}
	for i := range faults {
		s := &strike{Injector: in, Fault: &faults[i], index: i}
		in.unfinished++
		in.kernel().NewTimer(func() {
			s.arm()
			in.finishOne()
		}).Set(s.At)
	}
	in.setCalm(len(faults) == 0)
}

// LeastLength is how long a fault with no length of its own holds off healing: long enough to be noticed.
func (k *Kind) LeastLength(netTickTime sim.Time) sim.Time {
	const usual = 10 * time.Second
	if k.Silent && k.TakesDown {
		return usual + netTickTime + netTickTime/4
	}
	return usual
}

func (s *strike) arm() {
	clients := s.Apps.Clients()
	if site := cmp.Or(s.Site, s.Kind.Kind().Site); site != "" {
		trap := &app.Trap{Site: site, Message: s.Message, Spares: s.Occurrence - 1, Spring: func(c *app.Client, message history.MessageID) {
			s.client = c
			s.begin(message)
		}}
		for _, id := range s.Aim.Clients {
			clients[id-1].SetTrap(trap)
		}
		return
	}
	switch {
	case s.Aim.Node != 0:
		s.node = s.Cluster.Node(s.Aim.Node)
	case s.Aim.LeaderOf != 0:
		s.node = s.Cluster.Leader(s.Aim.LeaderOf)
	case len(s.Aim.Clients) > 0:
		random := s.kernel().Stream(fmt.Sprint("target of ", s.Kind, s.Target, int64(s.At)))
		s.client = clients[sim.Pick(&random, s.Aim.Clients)-1]
	}
	s.begin(0)
}

func (s *strike) begin(message history.MessageID) {
	s.note(history.FaultBegan).Message = message
	kind := s.Kind.Kind()
	undo := kind.strike(s)
	if undo == nil {
		s.Apps.SetCalm(s.unfinished == 0) // so that the retries which follow are not taken for futile ones
		return
	}
	end := func() {
		if event := s.note(history.FaultEnded); s.sharers != nil && *s.sharers > 1 {
			event.Flags = history.Outage
		}
		undo()
	}
	if s.For == 0 {
		s.openEnded = append(s.openEnded, end)
	}
	s.unfinished++
	s.setCalm(false)
	s.kernel().NewTimer(func() {
		if s.For != 0 {
			end()
		}
		s.finishOne()
	}).SetAfter(cmp.Or(s.For, kind.LeastLength(s.NetTickTime)))
}

func (in *Injector) finishOne() {
	if in.unfinished--; in.unfinished > 0 {
		return
	}
	for _, end := range in.openEnded {
		end()
	}
	in.openEnded = nil
	in.setCalm(true)
}

func (in *Injector) setCalm(calm bool) {
	in.Apps.SetCalm(calm)
	in.Cluster.SetHealing(calm)
}

func (in *Injector) holds(process *sim.Process) *holds {
	if in.held[process] == nil {
		in.held[process] = &holds{}
	}
	return in.held[process]
}

func (in *Injector) kernel() *sim.Kernel { return in.Apps.Network.Kernel() }

func (s *strike) process() *sim.Process {
	if s.node != nil {
		return s.node.Process()
	}
	return s.client.Process()
}

func (s *strike) note(kind history.Kind) *history.Event {
	event := s.Apps.Recorder.Add(kind)
	event.Value = uint32(s.index)
	if s.node != nil {
		event.Node = s.node.ID()
	}
	if s.client != nil {
		event.Client = s.client.ID()
	}
	return event
}
