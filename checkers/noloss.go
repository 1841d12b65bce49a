package checkers

import (
	"cmp"
	"slices"

	"github.com/warren/warren/sim/history"
)

var (
	noLossReads = []history.Kind{
		history.Sent, history.Confirmed, history.Forwarded, history.Skipped, history.Released, history.Held,
		history.Enqueued, history.Refused, history.Removed, history.Restored, history.LeftBehind, history.Delayed,
	}
	noLossCauses = []history.Cause{
		history.PublishLost, history.NeverPublished, history.Unroutable, history.NotRouted, history.MissingExchange,
		history.QueueUnavailable, history.Rejected, history.Expired, history.Overflow, history.DeliveryLimit,
		history.Purged, history.AutoDeleted, history.QueueExpired, history.Truncated, history.DelayedLost,
		history.DeadLetterUnroutable, history.DeadLetterCycle, history.DeadLetterLost,
		history.TransientQueue, history.TransientMessage, history.Unflushed, history.UnsyncedDisk, history.DiskWiped,
		history.NodeLost, history.UnsyncedMirrorPromoted, history.UnreplicatedAtPromotion, history.PartitionLoser,
		history.AutoAcked, history.AckedBeforeEffect, history.ErrorSwallowed, history.ClaimedNotApplied,
		history.StaleVersion, history.AlreadyRecorded, history.CacheWiped, history.StreamSkipped, history.NotApplied, history.NotForwarded,
	}
)

// noLoss holds when every debt of every owed message is settled on its own branch.
type noLoss struct {
	*ledger
	fates []fate // by debt
	skips map[skip]struct{}
}

// fate is where a debt's copy was last seen, and why it left.
type fate struct {
	queue    history.QueueID
	cause    history.Cause
	excuse   history.Cause    // why a consumer let it go without an effect
	passedOn history.ClientID // by this consumer, whose ack is then no loss
	held     bool
	covered  bool // by an effect that came another way
}

// skip is a delivery that a group took for a duplicate while its debt was open.
type skip struct {
	message history.MessageID
	debt    int
	group   int
}

func newNoLoss(l *ledger) checker {
	return &noLoss{ledger: l, fates: make([]fate, 0, l.cast.Messages), skips: map[skip]struct{}{}}
}

func (c *noLoss) observe(e *history.Event) {
	switch {
	case e.Kind == history.Sent:
		c.fates = extend(c.fates, len(c.debts)-1)
	case e.Kind == history.Confirmed:
		c.message(e.Message).confirmed = true
	case e.Kind == history.Held && e.Flags&history.Retained != 0 && c.retain(e):
	case e.Branch == 0: // not yet routed, so it concerns every branch
		first, route := c.debtsOf(e.Message)
		for i := range route {
			if !route[i].Queue.IsFork() {
				c.follow(first+i, e)
			}
		}
	default:
		if i := c.debtIndex(e.Message, e.Branch); i >= 0 {
			c.follow(i, e)
		}
		if e.Kind == history.Enqueued && (e.Flags&history.DeadLettered != 0 || e.Branch.IsFork()) {
			c.arriveIndirectly(e)
		}
	}
}

// retain settles the share of each group that has yet to read what a stream holds, and reports whether any group
// is owed it. Retention is no excuse for a group that has read past it.
func (c *noLoss) retain(held *history.Event) (owed bool) {
	c.eachReader(held, func(group, share int, applied bool) {
		switch f := &c.fates[share]; {
		case applied:
		case c.groups[group].caughtUp:
			f.queue, f.cause = held.Queue, history.StreamSkipped
		default:
			f.held = true
		}
		owed = true
	})
	if i := c.debtIndex(held.Message, held.Branch); owed && i >= 0 {
		c.fates[i].cause = history.NoCause
	}
	return owed
}

// excuse notes why a consumer let a delivery go.
func (c *noLoss) excuse(debt int, e *history.Event) {
	c.fates[debt].excuse = e.Cause
	if share := c.debtIndex(e.Message, c.groupOf(e).ShareOf(e.Branch)); share >= 0 {
		c.fates[share].excuse = e.Cause
	}
}

// arriveIndirectly leaves a queue's debt to the branch that has brought the message there.
func (c *noLoss) arriveIndirectly(e *history.Event) {
	first, route := c.debtsOf(e.Message)
	if i := c.debtIndex(e.Message, e.Queue); i >= 0 && route[i-first].Indirect {
		c.fates[i].covered = true
	}
}

func (c *noLoss) follow(debt int, e *history.Event) {
	f := &c.fates[debt]
	switch e.Kind {
	case history.Enqueued, history.Restored:
		f.queue, f.cause = e.Queue, history.NodeLost
	case history.Delayed:
		if e.Cause == history.NoCause {
			f.cause = history.DelayedLost
		}
	case history.Refused:
		if f.passedOn != 0 && e.Queue == 0 {
			f.excuse = e.Cause
		} else {
			f.queue, f.cause = e.Queue, e.Cause
		}
	case history.Forwarded:
		if e.Branch != 0 {
			c.passOn(f, e)
		}
	case history.LeftBehind:
		if onDisk := e.Cause == history.UnsyncedDisk || e.Cause == history.DiskWiped; !onDisk || f.cause == history.NodeLost {
			f.queue, f.cause = e.Queue, e.Cause
		}
	case history.Removed:
		switch {
		case e.Cause == history.LeaderElected: // a deposed leader's copy, whose successor has its own
		case e.Flags&history.DeadLettered != 0:
			f.queue, f.cause = e.Queue, history.DeadLetterLost
		case e.Flags&history.Outage == 0 || f.cause != history.UnsyncedMirrorPromoted:
			f.queue, f.cause = e.Queue, e.Cause
		}
	case history.Skipped:
		c.excuse(debt, e)
		if own := c.debtIndex(e.Message, c.groupOf(e).OwnOf(e.Branch)); own >= 0 && !c.debts[own].applied {
			c.skips[skip{e.Message, own, c.cast.Clients[e.Client].Group}] = struct{}{}
		}
	case history.Released:
		if e.Cause == history.ErrorSwallowed || e.Cause == history.CacheWiped || e.Cause == history.NotForwarded {
			c.excuse(debt, e)
		}
	case history.Held:
		if e.Client != 0 && e.Branch != 0 {
			f = &c.fates[max(debt, c.debtIndex(e.Message, c.groupOf(e).ShareOf(e.Branch)))]
		}
		f.held = f.held || e.Branch != 0 || e.Queue == 0
	}
}

// passOn blames the onward publish for what follows, unless the consumer has already skipped its own effect wrongly.
func (c *noLoss) passOn(f *fate, e *history.Event) {
	if f.passedOn = e.Client; f.excuse == history.NoCause || c.groups[c.cast.Clients[e.Client].Group].applied.Has(e.Message) {
		f.excuse = history.PublishLost
	}
}

func (c *noLoss) conclude(found *findings) {
	for s := range c.skips {
		if c.wasRightToSkip(s.group, s.message) {
			c.fates[s.debt].covered = true
		}
	}
	for id := range c.messages {
		c.account(history.MessageID(id), found)
	}
}

// account counts what became of a message's debts.
func (c *noLoss) account(id history.MessageID, found *findings) {
	m := &c.messages[id]
	first, route := c.debtsOf(id)
	for i := first; i < first+len(route); i++ {
		if c.fates[i].held && !c.fates[i].covered && !c.debts[i].applied {
			c.counts.Parked++
		}
	}
	if !m.owed || c.isSettled(id) {
		return
	}
	lostBefore := c.counts.Lost
	lose := func(i int) {
		f, owes := &c.fates[first+i], route[i]
		c.counts.Lost++
		v := Violation{Queue: cmp.Or(f.queue, owes.Queue), Cause: f.explain(m, owes), Message: id}
		if v.Cause == history.PublishLost {
			v.Client = f.passedOn
		}
		found.add(v)
	}
	for i, owes := range route {
		if owes.Queue.IsFork() || owes.Indirect || c.isPaid(first+i) {
			continue
		}
		forks := c.lostForks(first, route, owes)
		for _, fork := range forks {
			lose(fork)
		}
		if len(forks) == 0 {
			lose(i)
		}
	}
	if c.counts.Lost > lostBefore {
		return // which is why it got no further
	}
	for i, owes := range route {
		if owes.Indirect && !c.isPaid(first+i) {
			lose(i)
		}
	}
}

// lostForks returns the places in a route of the forks of a branch on which a copy was seen to end.
func (c *noLoss) lostForks(first int, route history.Route, root history.Debt) []int {
	if len(root.Splits) == 0 {
		return nil
	}
	var lost, lastRelay []int
	for i, owes := range route {
		switch f := &c.fates[first+i]; {
		case !owes.Queue.IsFork() || owes.Queue.Root() != root.Queue || c.isPaid(first+i):
		case f.cause == history.NoCause || f.cause == history.DeadLetterLost:
		case f.passedOn == 0:
			lost = append(lost, i)
		case lastRelay == nil || c.debts[first+i].lastDelivery > c.debts[first+lastRelay[0]].lastDelivery:
			lastRelay = []int{i}
		}
	}
	if lost == nil {
		return lastRelay
	}
	return lost
}

func (c *noLoss) isPaid(debt int) bool {
	return c.debts[debt].applied || c.fates[debt].covered || c.fates[debt].held
}

// isSettled reports whether a message got through on every branch, as even one that failed may.
func (c *noLoss) isSettled(id history.MessageID) bool {
	first, route := c.debtsOf(id)
	c.coverSplits(id, first, route)
	for i := range route {
		if !route[i].Queue.IsFork() && !c.isPaid(first+i) {
			return false
		}
	}
	return true
}

// coverSplits settles each branch that got through on every fork of one of its splits. A fork can split in turn.
func (c *noLoss) coverSplits(id history.MessageID, first int, route history.Route) {
	isUnpaid := func(fork history.QueueID) bool { return !c.isPaid(c.debtIndex(id, fork)) }
	for changed := true; changed; {
		changed = false
		for i := range route {
			for _, forks := range route[i].Splits {
				if !c.isPaid(first+i) && !slices.ContainsFunc(forks, isUnpaid) {
					c.fates[first+i].covered, changed = true, true
				}
			}
		}
	}
}

func (f *fate) explain(m *message, owes history.Debt) history.Cause {
	switch {
	case f.cause == history.Acked:
		return cmp.Or(f.excuse, history.AckedBeforeEffect)
	case f.cause == history.AutoAcked || f.cause == history.StreamSkipped:
		return cmp.Or(f.excuse, f.cause)
	case f.cause != history.NoCause:
		return f.cause
	case f.excuse == history.NotForwarded:
		return f.excuse
	case owes.Queue == 0 && owes.Unbound:
		return history.NeverPublished
	case owes.Queue == 0:
		return history.Unroutable
	case owes.Unbound || m.confirmed:
		return history.NotRouted
	case m.failed:
		return history.NeverPublished
	}
	return history.PublishLost
}
