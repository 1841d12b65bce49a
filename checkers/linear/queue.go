// Package linear decides whether operations that overlap in time could have happened one after another, on a queue or
// on a register. It must know nothing of how a history comes to those operations.
package linear

import (
	"cmp"
	"math"
	"slices"
	"sort"
	"time"
)

// Forever is the end of an operation whose outcome is unknown: it may take effect at any time, or never.
const Forever = time.Duration(math.MaxInt64 - 2)

// Interval is when an operation can take effect, both ends included.
type Interval struct{ Call, Return time.Duration }

// Item is all that happened to one message in a queue.
//
// The queue is first in, first out within a level, and gives nothing while a higher level has something. That binds an
// item's first take. Each further one uses up a return, and can come at any point, since no client can tell when
// a requeue takes effect.
type Item struct {
	Name    string
	Level   uint8
	Put     Interval // of its first copy; from Forever if there was none
	Takes   []Take
	Returns []time.Duration // from when it may come back, or another copy of it arrive
	Owed    int             // how many of its takes must be final
}

// Take is a delivery, a drop, or being there at the end.
type Take struct {
	Interval
	Final bool
	Words string
}

// Flaw is why no order of the operations will do.
type Flaw uint8

// The flaws.
const (
	Vanished   Flaw = iota // too few final takes
	NeverPut               // a take before any put
	Reappeared             // a take with no return before it
	OutOfOrder             // taken after Other, which was put later
	Outranked              // taken while Other, of a higher level, was there
)

// Breach is a flaw of an item. Other is the item itself if no other is involved.
type Breach struct {
	Flaw        Flaw
	Item, Other int
}

// stay is an item's first copy, with its intervals cut down to what is possible.
type stay struct {
	item      int
	put, take Interval
}

// CheckQueue returns no breach exactly if the items are linearizable, in O(n log n). It sorts their takes and returns.
func CheckQueue(items []Item) (breaches []Breach) {
	var levels [256][]stay
	for i := range items {
		if first, flaw, sound := firstTake(&items[i]); sound {
			levels[items[i].Level] = append(levels[items[i].Level], stay{i, items[i].Put, first})
		} else {
			breaches = append(breaches, Breach{flaw, i, i})
		}
	}
	var higher cover
	for _, stays := range slices.Backward(levels[:]) {
		if len(stays) == 0 {
			continue
		}
		stays = slices.DeleteFunc(stays, func(s stay) bool {
			other, outranked := higher.covers(s.take)
			if outranked {
				breaches = append(breaches, Breach{Outranked, s.item, other})
			}
			return outranked
		})
		for i := range stays {
			s := &stays[i]
			s.take = higher.trim(s.take)
			s.put.Return = min(s.put.Return, s.take.Return)
		}
		breaches, higher = append(breaches, overtakings(stays)...), higher.with(stays)
	}
	return breaches
}

// firstTake returns when an item can first have been taken. That need not be the take that was first to return: another
// will do, if there are returns early enough for those before it.
func firstTake(item *Item) (first Interval, flaw Flaw, sound bool) {
	takes, returns, finals := item.Takes, item.Returns, 0
	slices.SortStableFunc(takes, func(a, b Take) int { return cmp.Compare(a.Return, b.Return) })
	slices.Sort(returns)
	for i, take := range takes {
		switch {
		case take.Return < item.Put.Call:
			return first, NeverPut, false
		case i > 0 && (i > len(returns) || returns[i-1] > take.Return):
			return first, Reappeared, false
		case take.Final:
			finals++
		}
	}
	if len(takes) == 0 {
		return Interval{Forever, Forever}, Vanished, item.Owed == 0
	}
	first = takes[0].Interval
	for i := 1; i < len(takes) && returns[i-1] <= takes[i-1].Return; i++ {
		first.Call = min(first.Call, takes[i].Call)
	}
	first.Call = max(first.Call, item.Put.Call)
	return first, Vanished, finals >= item.Owed
}

// overtakings finds each item that is taken for sure before one that was put for sure before it.
func overtakings(stays []stay) (breaches []Breach) {
	earlier := slices.SortedStableFunc(slices.Values(stays), func(a, b stay) int { return cmp.Compare(a.put.Return, b.put.Return) })
	slices.SortStableFunc(stays, func(a, b stay) int { return cmp.Compare(a.put.Call, b.put.Call) })
	last := stay{take: Interval{Call: math.MinInt64}}
	for _, s := range stays {
		for ; len(earlier) > 0 && earlier[0].put.Return < s.put.Call; earlier = earlier[1:] {
			if earlier[0].take.Call > last.take.Call {
				last = earlier[0]
			}
		}
		if s.take.Return < last.take.Call {
			breaches = append(breaches, Breach{OutOfOrder, last.item, s.item})
		}
	}
	return breaches
}

// cover is when some item is in the queue for sure: open intervals, in order and apart, each with the item that begins it.
type cover []covered

type covered struct {
	from, to time.Duration
	item     int
}

func (c cover) with(stays []stay) (merged cover) {
	for _, s := range stays {
		if s.put.Return < s.take.Call {
			c = append(c, covered{s.put.Return, s.take.Call, s.item})
		}
	}
	slices.SortStableFunc(c, func(a, b covered) int { return cmp.Compare(a.from, b.from) })
	for _, each := range c {
		if last := len(merged) - 1; last >= 0 && each.from < merged[last].to {
			merged[last].to = max(merged[last].to, each.to)
		} else {
			merged = append(merged, each)
		}
	}
	return merged
}

func (c cover) at(moment time.Duration) (covered, bool) {
	if i := sort.Search(len(c), func(i int) bool { return c[i].to > moment }); i < len(c) && c[i].from < moment {
		return c[i], true
	}
	return covered{}, false
}

func (c cover) covers(in Interval) (item int, wholly bool) {
	part, found := c.at(in.Call)
	return part.item, found && in.Return < part.to
}

func (c cover) trim(in Interval) Interval {
	if part, found := c.at(in.Call); found {
		in.Call = part.to
	}
	if part, found := c.at(in.Return); found {
		in.Return = part.from
	}
	return in
}
