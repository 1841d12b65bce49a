package checkers

import (
	"cmp"

	"github.com/warren/warren/sim/history"
)

var (
	idempotentReads = []history.Kind{history.Applied}
	repeatCauses    = []history.Cause{
		history.PublisherResent, history.ConsumerLost, history.RequeuedAfterError, history.MirrorPromoted,
		history.NodeRestarted, history.LeaderElected, history.AckTimedOut, history.StreamReread, history.DeadLetterRetry, history.RoutedTwice,
	}
)

// idempotent holds when no group repeats an effect to any harm.
type idempotent struct {
	*ledger
	rows    []keyTable // by group: the message whose value each key holds
	repeats findings
}

func newIdempotent(l *ledger) checker {
	return &idempotent{ledger: l, rows: make([]keyTable, len(l.groups))}
}

func (c *idempotent) observe(e *history.Event) {
	index := c.cast.Clients[e.Client].Group
	harmful := !c.isFirstEffect && c.cast.Groups[index].Effect != history.NoEffect
	cause := c.whyAgain(e)
	var overwritten history.MessageID
	if c.cast.Groups[index].Effect.Overwrites() {
		m := c.message(e.Message)
		if m.key == 0 {
			return // it has a row to itself
		}
		row := c.rows[index].at(m)
		overwritten, *row = history.MessageID(*row), uint32(e.Message)
		harmful = harmful && c.messages[overwritten].order > m.order
	}
	if !harmful {
		return
	}
	c.counts.Duplicated++
	c.repeats.add(Violation{
		Queue: e.Queue, Cause: cmp.Or(cause, history.RoutedTwice), Message: e.Message, Other: overwritten, Client: e.Client,
	})
}

// whyAgain blames a second copy, not a redelivery from before the last effect, if there is one.
func (c *idempotent) whyAgain(e *history.Event) (cause history.Cause) {
	if i := c.debtIndex(e.Message, e.Branch); i >= 0 {
		d := &c.debts[i]
		if cause = d.again; d.twice && !d.cameBack && cause != history.StreamReread {
			cause = cmp.Or(d.copied, history.PublisherResent)
		}
		d.cameBack = false
	}
	return cause
}

func (c *idempotent) conclude(found *findings) { found.addAll(&c.repeats) }
