package checkers

import (
	"slices"

	"github.com/warren/warren/sim/history"
)

var (
	priorityReads  = []history.Kind{history.Sent, history.Owed, history.Applied, history.Removed}
	priorityCauses = []history.Cause{history.Overtaken}
)

// priority holds when a group applies no more than its bound of lower priorities between a message's being owed
// and its first effect, or its being dead-lettered for having waited too long.
type priority struct {
	*ledger
	levels []uint8      // that any route has
	races  []*overtakes // by group; nil if it has no bound
	found  findings
}

type overtakes struct {
	applied [256]uint32 // by priority
	atStart []uint32    // by message: one more than how many of lower priority had been applied when it became owed
}

func newPriority(l *ledger) checker {
	if len(l.cast.Urgencies) == 0 || !slices.ContainsFunc(l.cast.Groups, func(g history.Group) bool { return g.MaxOvertakes != nil }) {
		return nil
	}
	c := &priority{ledger: l, races: make([]*overtakes, len(l.groups))}
	for i, g := range l.cast.Groups {
		if g.MaxOvertakes != nil {
			c.races[i] = &overtakes{}
		}
	}
	for _, urgency := range l.cast.Urgencies {
		if !slices.Contains(c.levels, urgency.Priority) {
			c.levels = append(c.levels, urgency.Priority)
		}
	}
	return c
}

func (c *priority) appliedBelow(race *overtakes, priority uint8) (count uint32) {
	for _, level := range c.levels {
		if level < priority {
			count += race.applied[level]
		}
	}
	return count
}

func (c *priority) observe(e *history.Event) {
	urgency := c.cast.Urgencies[c.message(e.Message).route]
	switch {
	case e.Kind == history.Sent && urgency.Awaited, e.Kind == history.Owed && !urgency.Awaited:
		for _, race := range c.races {
			if race != nil {
				race.atStart = extend(race.atStart, int(e.Message))
				race.atStart[e.Message] = 1 + c.appliedBelow(race, urgency.Priority)
			}
		}
	case e.Kind == history.Applied && c.isFirstEffect:
		if group := c.cast.Clients[e.Client].Group; c.races[group] != nil {
			c.races[group].applied[urgency.Priority]++
			c.endWait(group, e, urgency.Priority)
		}
	case e.Kind == history.Removed && e.Flags&history.DeadLettered != 0 && (e.Cause == history.Expired || e.Cause == history.Overflow):
		for group, race := range c.races { // x-death would show all that this reads
			if race != nil && c.cast.Groups[group].Queue == e.Queue && !c.groups[group].applied.Has(e.Message) {
				c.endWait(group, e, urgency.Priority)
			}
		}
	}
}

func (c *priority) endWait(group int, e *history.Event, priority uint8) {
	race := c.races[group]
	if int(e.Message) >= len(race.atStart) || race.atStart[e.Message] == 0 {
		return
	}
	if ahead := int64(1 + c.appliedBelow(race, priority) - race.atStart[e.Message]); ahead > int64(*c.cast.Groups[group].MaxOvertakes) {
		c.found.add(Violation{Queue: e.Queue, Cause: history.Overtaken, Message: e.Message, Client: e.Client, Extent: ahead})
		race.atStart[e.Message] = 0
	}
}

func (c *priority) conclude(found *findings) { found.addAll(&c.found) }
