package outside

import (
	"slices"

	"github.com/warren/warren/model/amqp"
	"github.com/warren/warren/model/app"
	"github.com/warren/warren/sim/history"
)

// forward is a publish of a message that a consumer has been given. The wire does not always show whose it is.
type forward struct {
	*publish
	from    []*delivery // that it may be the passing on of
	certain bool        // there is one, and it is not a producer's second address
}

func leadsTo(route *app.Onward, content *amqp.Content) bool {
	return route.Exchange == content.Exchange && (route.RoutingKey == nil || *route.RoutingKey == content.RoutingKey)
}

func (g *group) relays() bool {
	return g.config != nil && g.config.Publish != nil && !g.config.Publish.Reply
}

func (g *group) relaysTo(content *amqp.Content) bool {
	return g.relays() && leadsTo(g.config.Publish, content)
}

func (g *group) declares(content *amqp.Content) bool {
	return g.config != nil && slices.ContainsFunc(g.config.Routes(), func(route *app.Onward) bool { return leadsTo(route, content) })
}

func (r *Run) noteAddress(content *amqp.Content) {
	for _, g := range r.groups[:len(r.consumers)] {
		g.addressUsed = g.addressUsed || g.relaysTo(content)
	}
}

// trackForward reports whether a publish may be a consumer's, and if so keeps it as one.
func (l *Link) trackForward(p *publish, ch *channel) bool {
	if len(p.message.standings) == 0 {
		return false
	}
	r, m, f := l.run, p.message, &forward{publish: p}
	for _, s := range m.standings {
		f.from = append(f.from, s.latest)
	}
	narrow := func(likely func(*delivery) bool) bool {
		found := slices.ContainsFunc(f.from, likely)
		if found {
			f.from = slices.DeleteFunc(f.from, func(d *delivery) bool { return !likely(d) })
		}
		return found
	}
	produced := func(is func(*publish) bool) bool { return slices.ContainsFunc(m.publishes, is) }
	onChannel := narrow(func(d *delivery) bool { return d.channel == ch })
	declared := narrow(func(d *delivery) bool { return d.group.declares(p.content) })
	onLink := narrow(func(d *delivery) bool { return d.link == l })
	produces := produced(func(other *publish) bool { return other.link == l && !other.besideDelivery })
	_, isProducers := r.producerOf(l.vhost, p.content)
	consumers := declared || m.simulated || (onChannel || onLink) && !produces
	if produced(func(other *publish) bool { return other.goesTo(l, p.content) }) {
		// It is a resend, unless the first is known to have arrived and a consumer is at work on it.
		inHand := narrow(func(d *delivery) bool { return !d.settled })
		p.besideDelivery = onChannel && inHand
		if arrived := produced(func(other *publish) bool { return other.accepted && other.goesTo(l, p.content) }); !arrived || !inHand && !consumers {
			return false
		}
		consumers = true
	}
	if isProducers && !consumers {
		return false
	}
	first := f.from[0]
	p.party, p.client, m.forwards = first.group.party, first.group.client, append(m.forwards, f)
	if f.certain = consumers && len(f.from) == 1; f.certain {
		first.group.keepsIDs = first.group.keepsIDs || first.group.relaysTo(p.content)
		first.note(r, history.Forwarded)
	}
	for _, d := range f.from {
		p.hops = max(p.hops, d.hops+1)
		r.resolve(d.standing)
	}
	return true
}

// addForwards adds to a message's debts what its consumers have done with it, and left undone.
func (c *completion) addForwards(owes debts, m *message) {
	var over []history.QueueID
	for _, f := range m.forwards {
		for _, d := range f.from {
			switch {
			case f.certain && !d.effective:
				if owes.handOn(f, d) {
					over = append(over, d.branch)
				}
			case f.certain, f.accepted && (d.group.reports || !d.superseded), m.told && !d.superseded:
				owes.add(f.route)
			}
			if !f.certain && d.group.reports && !d.applied {
				owes.handOn(f, d)
				c.doubt("%s never applied %.60q, and a second publish of that may be a consumer's or a producer's: in the scenario, give that address "+
					"to a consumer as `publish` or `error_route`, or to a producer", c.log.Cast.Groups[d.group.index].Name, c.log.Cast.MessageName(m.id))
			}
		}
	}
	owes.drop(over)
	for _, s := range m.standings {
		forwarded := func(is func(*forward, *delivery) bool) bool {
			return slices.ContainsFunc(m.forwards, func(f *forward) bool {
				return slices.ContainsFunc(f.from, func(d *delivery) bool { return d.standing == s && is(f, d) })
			})
		}
		g := s.group
		if handedOn := forwarded(func(_ *forward, d *delivery) bool { return d.hops == s.hops }); !s.latest.taken || handedOn && !s.applied {
			continue
		}
		if g.reports && !s.isApplied(c.Run, m) && s.hops > 0 && !c.log.Cast.Groups[g.index].Effect.Overwrites() {
			c.oweAgain(owes, s.latest)
		}
		if g.relays() && (g.keepsIDs || !g.addressUsed) && !forwarded(func(f *forward, _ *delivery) bool { return g.relaysTo(f.content) }) {
			c.oweOnward(owes, s.latest)
		}
	}
}

// isApplied reports whether the group, or one that shares its queue, has applied the message.
func (s *standing) isApplied(r *Run, m *message) bool {
	return slices.ContainsFunc(r.groups, func(g *group) bool {
		other := r.standings[standingKey{g, m.id}]
		return g.queue == s.group.queue && other != nil && other.applied
	})
}

// oweAgain is for a message that was passed on to a group which then let it go: nothing on the way there settles that.
func (c *completion) oweAgain(owes debts, d *delivery) {
	queue := d.group.queue
	if owes[queue] = (history.Debt{Queue: queue}); d.branch != queue {
		owes.drop([]history.QueueID{d.branch})
	}
	c.addAfterword(d, history.Skipped, queue, history.AckedBeforeEffect)
}

func (c *completion) oweOnward(owes debts, d *delivery) {
	t, _ := c.Cluster().Node(d.link.node).Topology()
	route, _ := c.config.Debts(t, d.link.vhost, d.group.config.Publish.ContentFor(d.content), -1)
	for _, target := range owes.add(route) {
		c.addAfterword(d, history.Released, target, history.NotForwarded)
	}
}

func (c *completion) addAfterword(d *delivery, kind history.Kind, branch history.QueueID, why history.Cause) {
	c.afterwords = append(c.afterwords, history.Event{
		At: c.Kernel().Now(), Kind: kind, Message: d.message.id, Client: d.group.client, Queue: d.group.queue, Branch: branch, Cause: why,
	})
}
