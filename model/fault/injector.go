package fault

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/warren/warren/model/app"
	"github.com/warren/warren/model/broker"
	"github.com/warren/warren/model/trap"
	"github.com/warren/warren/sim"
	"github.com/warren/warren/sim/failpoint"
	"github.com/warren/warren/sim/history"
)

// Injector makes faults happen, and heals once the last is over.
type Injector struct {
	Cluster     *broker.Cluster
	Apps        *app.Env
	NetTickTime sim.Time
	// Sprung, if set, is told of each fault that a passage sets off.
	Sprung func(*Fault, trap.Passage)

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

// Schedule sets a run's faults going. Call it once, at time zero. In the history they are numbered as listed,
// and then by failpoint and term.
func (in *Injector) Schedule(faults []Fault, failpoints []Failpoint) {
	in.held = map[*sim.Process]*holds{}
	for i := range faults {
		s := &strike{Injector: in, Fault: &faults[i], index: i}
		in.unfinished++
		in.kernel().NewTimer(func() {
			s.arm()
			in.finishOne()
		}).Set(s.At)
	}
	index := len(faults)
	for _, point := range failpoints {
		first := index
		in.Apps.Traps.Set(&trap.Trap{
			Site: point.Site, Terms: point.Terms, Springs: MostFirings, Matches: func(trap.Passage) bool { return true },
			Spring: func(term int, at trap.Passage) bool {
				return (&strike{Injector: in, Fault: &point.Faults[term], index: first + term}).spring(at)
			},
		}, in.kernel().Stream("failpoint "+string(point.Site)))
		index += len(point.Terms)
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
	site, traps := s.Where(), s.Apps.Traps
	if site == "" {
		s.aim(trap.Passage{})
		s.begin(0)
		return
	}
	waiting := &trap.Trap{
		Site: site, Matches: s.Awaits, Springs: 1, Spring: func(_ int, at trap.Passage) bool { return s.spring(at) },
		Terms: []failpoint.Term{
			{Chance: sim.Certain, Count: max(0, s.Occurrence-1), Action: failpoint.Off}, {Chance: sim.Certain, Count: 1, Action: failpoint.Return},
		},
	}
	if traps.Set(waiting, sim.Rand{}); s.Until > 0 {
		s.kernel().NewTimer(func() { traps.Remove(waiting) }).InBackground().Set(s.Until)
	}
}

// spring strikes a client at the very site that it passes, and anything else once the step under way is over.
func (s *strike) spring(at trap.Passage) (cut bool) {
	if s.aim(at); s.Sprung != nil {
		s.Sprung(s.Fault, at)
	}
	kind := s.Kind.Kind()
	onPasser := s.client != nil && s.client.ID() == at.Client || s.node != nil && s.node.ID() == at.Node
	if at.Client != 0 && (s.Aim.Store != "" || onPasser && (kind.cuts || !at.Site.InFlight())) {
		s.begin(at.Message)
		return kind.cuts
	}
	if cut = kind.Kills && onPasser && at.Site != trap.Confirmed; cut && !s.client.IsOutsider() {
		s.process().Doom()
	}
	s.kernel().NewTimer(func() { s.begin(at.Message) }).SetAfter(0)
	return cut
}

func (s *strike) aim(at trap.Passage) {
	switch clients := s.Apps.Clients(); {
	case s.Aim.Store != "":
	case s.Aim.Node != 0:
		s.node = s.Cluster.Node(s.Aim.Node)
	case s.Aim.LeaderOf != 0:
		s.node = s.Cluster.Leader(s.Aim.LeaderOf)
	case len(s.Aim.Clients) > 0 && !slices.Contains(s.Aim.Clients, at.Client):
		random := s.kernel().Stream(fmt.Sprint("target of ", s.Kind, s.Target, int64(s.At)))
		s.client = clients[sim.Pick(&random, s.Aim.Clients)-1]
	case at.Client != 0:
		s.client = clients[at.Client-1]
	default:
		s.node = s.Cluster.Node(at.Node)
	}
}

func (s *strike) begin(message history.MessageID) {
	began := s.note(history.FaultBegan)
	switch began.Message = message; {
	case s.node != nil && s.node.HasMessages(), s.client != nil && s.client.HasMessages():
		began.Flags = history.Unacked
	case s.node != nil && s.node.Serves():
		began.Flags = history.Retained
	}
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
