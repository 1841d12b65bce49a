package checkers

import (
	"slices"
	"time"

	"github.com/warren/warren/checkers/linear"
	"github.com/warren/warren/sim/history"
)

// storeLogs sorts the calls to stores by key. Which shard a call went to is no excuse.
type storeLogs struct {
	cast      *history.Cast
	registers map[registerKey]*register
	order     []registerKey
	wipes     []time.Duration
}

type registerKey struct {
	group  int
	cached bool
	key    uint32
}

type register struct {
	accesses []linear.Access
	last     history.Event
}

func (s *storeLogs) observe(e *history.Event) {
	if e.Kind == history.FaultBegan {
		if s.cast.Faults[e.Value].Wipes {
			s.wipes = append(s.wipes, e.At)
		}
		return
	}
	key := registerKey{s.cast.Clients[e.Client].Group, e.Flags&history.Cached != 0, e.Key}
	access := linear.Access{Interval: linear.Interval{Call: e.Since, Return: e.At}, Value: e.Value, Found: e.Found, Unanswered: e.Cause != history.NoCause}
	switch {
	case e.Kind == history.StoreWrote:
		access.Verb = linear.Write
	case e.Kind == history.StoreClaimed && key.cached:
		access.Verb = linear.Claim
	case e.Kind == history.StoreClaimed:
		access.Verb = linear.Raise
	}
	if key.cached {
		access.Life = s.cast.Groups[key.group].Lives[e.Value]
	}
	if s.registers[key] == nil {
		s.registers[key], s.order = &register{}, append(s.order, key)
	}
	r := s.registers[key]
	r.accesses, r.last = append(r.accesses, access), *e
}

func (s *storeLogs) judge(found *findings) {
	for _, key := range s.order {
		r := s.registers[key]
		if key.cached {
			first, _ := slices.BinarySearch(s.wipes, r.accesses[0].Return)
			for _, at := range s.wipes[first:] {
				r.accesses = append(r.accesses, linear.Access{Interval: linear.Interval{Call: at, Return: at}, Verb: linear.Write})
			}
		}
		switch search := linear.SearchRegister(r.accesses); search.Run() {
		case linear.NotLinearizable:
			found.add(Violation{Queue: r.last.Queue, Cause: history.StoreInconsistent, Message: r.last.Message, Client: r.last.Client, Drawing: search})
		case linear.GaveUp:
			found.gaveUp = "had too many calls at once on one key of a store for linearizable to be decided"
		}
	}
}
