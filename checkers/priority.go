package checkers

import (
	"slices"

	"github.com/warren/warren/sim/history"
)

var (
	priorityReads  = []history.Kind{history.Owed, history.Applied}
	priorityCauses = []history.Cause{history.Overtaken}
)

// priority holds when a group applies no more than its bound of lower priorities between a message's being owed
// and its first effect.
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
	own := c.cast.Urgencies[c.message(e.Message).route].Priority
	if e.Kind == history.Owed {
		for _, race := range c.races {
			if race != nil {
				race.atStart = extend(race.atStart, int(e.Message))
				race.atStart[e.Message] = 1 + c.appliedBelow(race, own)
			}
		}
		return
	}
	race := c.races[c.cast.Clients[e.Client].Group]
	if race == nil || !c.isFirstEffect {
		return
	}
	if race.applied[own]++; int(e.Message) < len(race.atStart) && race.atStart[e.Message] != 0 {
		if ahead := int64(1 + c.appliedBelow(race, own) - race.atStart[e.Message]); ahead > int64(*c.groupOf(e).MaxOvertakes) {
			c.found.add(Violation{Queue: e.Queue, Cause: history.Overtaken, Message: e.Message, Client: e.Client, Extent: ahead})
		}
	}
}

func (c *priority) conclude(found *findings) { found.addAll(&c.found) }
