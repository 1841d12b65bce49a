package scenarios

import (
	"cmp"
	"slices"
	"time"

	"github.com/warren/warren/model/app"
	"github.com/warren/warren/model/fault"
	"github.com/warren/warren/model/trap"
	"github.com/warren/warren/sim"
)

// outage is from when a fault takes a node out until the node is surely back in the cluster.
type outage struct{ from, until sim.Time }

const (
	untilHealing = sim.Time(1 << 62)
	rejoinTime   = 500 * time.Millisecond
	// recoveryTime covers the restart of a node that paused or lost a split, or the longest stall of a lossy link.
	recoveryTime = 10 * time.Second
)

// outageOf takes the run's other faults, in order of time, since a slow node holds up another's return.
func (s *Scenario) outageOf(f *fault.Fault, others []fault.Fault) outage {
	latest := max(f.At, f.Until)
	o := outage{f.At, latest + f.For + rejoinTime}
	switch {
	case f.For == 0 || f.Site != "" && f.Until == 0:
		return outage{f.At, untilHealing}
	case f.Kind == "partition": // TCP's back-off can double a cut
		o.until = latest + 2*f.For + recoveryTime
	case f.Kind == "pause-node":
		o.until = latest + f.For + recoveryTime
	case f.Kind == "wipe-node":
		o.until += s.catchUpTime()
	}
	for i := range others {
		slow := &others[i]
		if slow.OnNode() && !slow.Kind.Kind().TakesDown && slow.At < o.until {
			o.until = max(o.until, max(slow.At, slow.Until)+slow.For+recoveryTime)
		}
	}
	return o
}

// catchUpTime is ample for an empty node to be sent every message, for every queue.
func (s *Scenario) catchUpTime() sim.Time {
	var kilobytes int64
	for i := range s.plan.Producers {
		p := &s.plan.Producers[i]
		largest := slices.MaxFunc(p.Variants, func(a, b app.Variant) int { return cmp.Compare(a.Content.Size, b.Content.Size) })
		kilobytes += int64(p.Messages) * int64(largest.Content.WireSize()) / 1000
	}
	millis := kilobytes * int64(len(s.busyQueues)) / max(1, s.plan.Network.BytesPerSecond/1_000_000)
	return 2 * sim.Time(min(millis, longestTime.Milliseconds())) * time.Millisecond
}

func (o outage) overlapping(others []outage) []outage {
	return slices.DeleteFunc(slices.Clone(others), func(other outage) bool { return other.until <= o.from || other.from >= o.until })
}

func (s *Scenario) writtenOutages(all []fault.Fault) []outage {
	var outages []outage
	for i := range s.plan.Faults {
		if f := &s.plan.Faults[i]; f.Kind.Kind().TakesDown {
			outages = append(outages, s.outageOf(f, all))
		}
	}
	return outages
}

// hasRoomForAnOutage reports whether the written faults leave chaos any moment of traffic to take a node out in.
func (s *Scenario) hasRoomForAnOutage() bool {
	written := s.writtenOutages(slices.SortedStableFunc(slices.Values(s.plan.Faults), byTime))
	return len(written) == 0 || slices.ContainsFunc(s.activity().moments.items, func(at sim.Time) bool {
		return len(outage{at, at + 2*rejoinTime}.overlapping(written)) < s.chaos.NodesDown
	})
}

// limitNodesDown puts off each episode until taking its node out is within nodes_down, and drops it if that is never.
// It returns the faults that are left, in order of time.
func (s *Scenario) limitNodesDown(episodes []episode, random *sim.Rand) (kept []fault.Fault) {
	slices.SortStableFunc(episodes, func(a, b episode) int { return byTime(a[0], b[0]) })
	inOrder := func() []fault.Fault {
		return slices.SortedStableFunc(slices.Values(slices.Concat(s.plan.Faults, slices.Concat(episodes...))), byTime)
	}
	all := inOrder()
	outages := s.writtenOutages(all)
	for _, e := range episodes {
		for e[0].Kind.Kind().TakesDown && e[0].At < untilHealing {
			mine := s.outageOf(&e[0], all)
			if last := &e[len(e)-1]; last.Kind.Kind().TakesDown {
				mine.until = max(mine.until, s.outageOf(last, all).until)
			}
			overlapping := mine.overlapping(outages)
			if len(overlapping) < s.chaos.NodesDown {
				outages = append(outages, mine)
				break
			}
			soonest := slices.MinFunc(overlapping, func(a, b outage) int { return cmp.Compare(a.until, b.until) })
			e.putOff(soonest.until + anyScale(random, time.Millisecond, 3) - e[0].At)
			all = inOrder()
		}
		if e[0].At < untilHealing {
			kept = append(kept, e...)
		}
	}
	slices.SortStableFunc(kept, byTime)
	// An outage that no other follows can wait for its site as long as it takes.
	for i, f := range slices.Backward(kept) {
		if f.Kind.Kind().TakesDown {
			if f.Site != trap.Syncing && f.Site != trap.Synced && !slices.ContainsFunc(s.writtenOutages(all), func(o outage) bool { return o.until > f.At }) {
				kept[i].Until = 0
			}
			break
		}
	}
	return kept
}

func (e episode) putOff(by sim.Time) {
	for i := range e {
		if e[i].At += by; e[i].Until != 0 {
			e[i].Until += by
		}
	}
}

func byTime(a, b fault.Fault) int { return cmp.Compare(a.At, b.At) }
