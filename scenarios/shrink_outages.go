package scenarios

import (
	"slices"
	"time"

	"github.com/warren/warren/model/fault"
	"github.com/warren/warren/model/trap"
	"github.com/warren/warren/sim"
	"github.com/warren/warren/sim/history"
)

// strikes is when one run's faults began, and how hard they were on the cluster.
type strikes struct {
	cast  *history.Cast
	began []history.Event

	down, mostDown int
	lastBack       sim.Time
	leastRest      sim.Time // from one node's restart to the next outage, as far as it matters
}

func (s *strikes) Read(events []history.Event) {
	for i := range events {
		e := &events[i]
		if e.Kind == history.FaultBegan {
			s.began = append(s.began, *e)
		}
		switch {
		case e.Kind != history.FaultBegan && e.Kind != history.FaultEnded || !fault.Name(s.cast.Faults[e.Value].Kind).Kind().TakesDown:
		case e.Kind == history.FaultEnded:
			s.down, s.lastBack = s.down-1, e.At
		default:
			if s.down++; s.mostDown > 0 {
				s.leastRest = min(s.leastRest, e.At-s.lastBack)
			}
			s.mostDown = max(s.mostDown, s.down)
		}
	}
}

// isHarsherThan keeps a shrunk run from failing only because outages that came one at a time now overlap.
func (s *strikes) isHarsherThan(other *strikes) bool {
	return s.mostDown > other.mostDown || other.mostDown == 1 && s.leastRest < other.leastRest
}

// squeeze replays the faults in quick succession over a few messages. It gets at failures whose backlog was needed
// only to last from one fault to the next.
func (k *shrinker) squeeze() {
	for _, reach := range []int{0, 2, 8, 32} {
		all := k.selected()
		last, _ := slices.BinarySearch(all, k.witness.Message)
		if k.spent() || k.latest == nil || len(k.latest.began) == 0 || len(k.best.plan.Failpoints) > 0 || len(all) <= 2*reach+2 || last == len(all) {
			return
		}
		few := k.best.withMessages(all[max(0, last-reach) : last+1]).withFaults(nil)
		passages := k.watch(few, func(at trap.Passage) bool { return at.Message == k.witness.Message }).passages[k.witness.Message]
		for i := range passages[:min(len(passages), 10)] {
			if k.try(few.withFaults(k.squeezedAfter(passages[:i+1]))) {
				return
			}
		}
	}
}

// squeezedAfter returns the faults that have struck, in that order, from the last of some passages on.
func (k *shrinker) squeezedAfter(passages []timedPassage) (faults []fault.Fault) {
	const briefest = 100 * time.Millisecond
	at := passages[len(passages)-1].at.Truncate(time.Microsecond) + time.Microsecond
	for i, began := range k.latest.began {
		f := k.best.plan.Faults[began.Value]
		if f.Site, f.Message, f.Occurrence, f.Until = "", 0, 0, 0; f.Target == "" {
			target := k.best.scenario.targetOf(&began)
			f.Target, f.Aim = target.name, target.aim
		}
		if f.Aim.Bystander = false; !f.Kind.Kind().Silent {
			f.For = min(f.For, briefest)
		}
		if i > 0 {
			at += min(began.At-k.latest.began[i-1].At, faults[i-1].For+rejoinTime).Truncate(time.Microsecond)
		}
		f.At = at
		faults = append(faults, f)
	}
	return faults
}

// targetOf returns the node or the client that a fault struck.
func (s *Scenario) targetOf(began *history.Event) chaosTarget {
	for _, p := range s.parties {
		if i := slices.Index(p.clients, began.Client); i >= 0 {
			target := chaosTarget{name: p.roleName() + ":" + p.names[i], aim: fault.Aim{Clients: p.clients[i : i+1]}}
			if p.names[i] == p.name && len(p.names) > 1 { // or it would mean an outbox's relays too
				target.name += "/1"
			}
			return target
		}
	}
	return s.nodeTarget(began.Node)
}
