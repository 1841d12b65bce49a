package checkers

import (
	"cmp"
	"slices"

	"github.com/warren/warren/sim/history"
)

var (
	keyOrderReads  = []history.Kind{history.Applied, history.Shelved, history.Errored}
	keyOrderCauses = slices.Concat(repeatCauses,
		[]history.Cause{history.CompetingConsumers, history.ConcurrentWorkers, history.BrokerReordered, history.SetAside})
)

// keyOrder holds when each group's first effects of owed messages come, for each producer and key,
// in the order first sent. A message can become owed after its effect, so it judges at the end.
type keyOrder struct {
	*ledger
	effects []sequence[firstEffect] // by group, in the order they happened

	shelved, failed []history.MessageSet // by group
}

type firstEffect struct {
	message  history.MessageID
	delivery uint32
	client   history.ClientID
	again    history.Cause
	setAside bool
}

func newKeyOrder(l *ledger) checker {
	groups := len(l.groups)
	return &keyOrder{l, make([]sequence[firstEffect], groups), make([]history.MessageSet, groups), make([]history.MessageSet, groups)}
}

func (c *keyOrder) observe(e *history.Event) {
	switch index := c.cast.Clients[e.Client].Group; {
	case c.message(e.Message).key == 0:
	case e.Kind == history.Shelved:
		c.shelved[index].Add(e.Message)
	case e.Kind == history.Errored:
		c.failed[index].Add(e.Message)
	case c.isFirstEffect && c.groupOf(e).Effect != history.NoEffect:
		c.effects[index].add(c.describe(e, index))
	}
}

func (c *keyOrder) describe(e *history.Event, group int) firstEffect {
	effect := firstEffect{message: e.Message, client: e.Client, setAside: c.shelved[group].Has(e.Message) && c.failed[group].Has(e.Message)}
	if i := c.debtIndex(e.Message, e.Branch); i >= 0 {
		effect.delivery, effect.again = c.debts[i].lastDelivery, c.debts[i].again
	}
	return effect
}

func (c *keyOrder) conclude(found *findings) {
	for index, effects := range c.effects {
		var leaders keyTable // one more than the index of the effect that was sent last
		for i := range effects.len() {
			effect := effects.at(i)
			m := &c.messages[effect.message]
			if !m.owed {
				continue
			}
			leader := leaders.at(m)
			if *leader == 0 || c.messages[effects.at(int(*leader-1)).message].order < m.order {
				*leader = uint32(i + 1)
				continue
			}
			ahead := effects.at(int(*leader - 1))
			c.counts.Reordered++
			found.add(Violation{
				Queue: c.cast.Groups[index].Queue, Cause: whyLate(effect, ahead),
				Message: effect.message, Other: ahead.message, Client: effect.client,
			})
		}
	}
}

func whyLate(late, ahead firstEffect) history.Cause {
	switch {
	case late.delivery > ahead.delivery:
		return cmp.Or(late.again, history.BrokerReordered)
	case late.setAside:
		return history.SetAside
	case late.client != ahead.client:
		return history.CompetingConsumers
	}
	return history.ConcurrentWorkers
}
