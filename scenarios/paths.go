package scenarios

import (
	"cmp"
	"maps"
	"slices"

	"github.com/warren/warren/model/amqp"
	"github.com/warren/warren/model/app"
	"github.com/warren/warren/model/topology"
	"github.com/warren/warren/sim/history"
)

// paths is everywhere that one variant of a message can go: by routing, dead-lettering and consumers' publishes.
type paths struct {
	queues    map[history.QueueID]bool
	exchanges map[topology.Name][]*amqp.Content // with the forms in which a message gets there
	branches  map[history.QueueID]history.Debt
	read      map[history.QueueID]bool // the roots of the branches on which some consumer has an effect

	topology *topology.Topology
	arrivals []arrival // yet to be followed
}

// arrival is a copy that gets to a queue.
type arrival struct {
	queue, branch history.QueueID
	content       *amqp.Content
}

func (s *Scenario) pathsOf(t *topology.Topology, from *origination) *paths {
	p := &paths{
		queues: map[history.QueueID]bool{}, exchanges: map[topology.Name][]*amqp.Content{}, branches: map[history.QueueID]history.Debt{},
		read: map[history.QueueID]bool{}, topology: t,
	}
	p.publish(from.vhost, from.content, func(id history.QueueID) history.QueueID { return id })

	// Where a copy goes next depends on its address and on why it first and last died, not on its whole past.
	type form struct {
		queue, branch                                 history.QueueID
		exchange, routingKey, firstReason, lastReason string
	}
	for seen := map[form]bool{}; len(p.arrivals) > 0; {
		a := p.arrivals[0]
		p.arrivals, p.queues[a.queue] = p.arrivals[1:], true
		firstReason, _ := a.content.Headers["x-first-death-reason"].(string)
		lastReason, _ := a.content.Headers["x-last-death-reason"].(string)
		if here := (form{a.queue, a.branch, a.content.Exchange, a.content.RoutingKey, firstReason, lastReason}); !seen[here] {
			seen[here] = true
			p.followDeaths(a)
			s.followConsumers(p, a)
		}
	}
	return p
}

// publish returns the branches on which a content arrives.
func (p *paths) publish(vhost string, published *amqp.Content, branchTo func(history.QueueID) history.QueueID) []history.QueueID {
	content := new(*published)
	content.ExtraKeys = content.HeaderKeys()
	route := p.topology.Eventually(p.topology.Route(vhost, content))
	p.passThrough(route.Exchanges, content)
	return p.arrive(route.Queues, content, branchTo)
}

func (p *paths) arrive(queues []history.QueueID, content *amqp.Content, branchTo func(history.QueueID) history.QueueID) (branches []history.QueueID) {
	for _, id := range queues {
		branch := p.open(branchTo(id))
		p.arrivals, branches = append(p.arrivals, arrival{id, branch, content}), append(branches, branch)
	}
	return branches
}

func (p *paths) open(branch history.QueueID) history.QueueID {
	p.branches[branch] = history.Debt{Queue: branch, Splits: p.branches[branch].Splits}
	return branch
}

// split notes that a branch is settled once all of some forks are.
func (p *paths) split(branch history.QueueID, forks ...history.QueueID) {
	if debt := p.branches[branch]; !slices.ContainsFunc(debt.Splits, func(known []history.QueueID) bool { return slices.Equal(known, forks) }) {
		debt.Splits = append(debt.Splits, forks)
		p.branches[branch] = debt
	}
}

func (p *paths) passThrough(exchanges []topology.Name, content *amqp.Content) {
	for _, name := range exchanges {
		p.exchanges[name] = append(p.exchanges[name], content)
	}
}

// followDeaths leaves any cycle open, since that depends on a dead letter's past.
func (p *paths) followDeaths(a arrival) {
	if _, settings := p.topology.QueueByID(a.queue); settings.DeadLetterExchange == nil {
		return
	}
	for _, cause := range []history.Cause{history.Rejected, history.Expired, history.Overflow, history.DeliveryLimit} {
		letter := p.topology.DeadLetter(a.queue, a.content, cause, 0)
		route := p.topology.Eventually(letter.Route)
		p.passThrough(route.Exchanges, letter.Content)
		queues := slices.Sorted(slices.Values(slices.Concat(route.Queues, letter.Cycled)))
		if forks := p.arrive(queues, letter.Content, func(id history.QueueID) history.QueueID { return letter.Branch(a.branch, id) }); len(forks) > 1 {
			p.split(a.branch, forks...)
		}
	}
}

// followConsumers gives a share to each group that needs one. A queue is done with a copy once any of its groups is,
// and a stream once all are.
func (s *Scenario) followConsumers(p *paths, a arrival) {
	var readers []history.QueueID
	for i := range s.cast.Groups {
		group, config := &s.cast.Groups[i], &s.plan.Consumers[i]
		if group.Queue != a.queue || group.Stream && !s.filters[i].Passes(a.content) {
			continue
		}
		if group.Effect != history.NoEffect {
			p.read[a.branch.Root()] = true
		}
		if group.Share == 0 {
			continue
		}
		share := p.open(group.ShareOf(a.branch))
		if group.Own != 0 {
			p.split(share, append(p.forward(a, config, config.Publish), p.open(group.OwnOf(a.branch)))...)
		}
		if config.ErrorRoute != nil {
			p.split(share, p.forward(a, config, config.ErrorRoute)...)
		}
		if group.Stream {
			readers = append(readers, share)
		} else {
			p.split(a.branch, share)
		}
	}
	if readers != nil {
		p.split(a.branch, readers...)
	}
}

// forward returns the forks of an onward publish. One that is unroutable has a fork that nothing can settle.
func (p *paths) forward(a arrival, consumer *app.ConsumerConfig, route *app.Onward) []history.QueueID {
	if forks := p.publish(consumer.Vhost, route.ContentFor(a.content), a.branch.Fork); forks != nil {
		return forks
	}
	return []history.QueueID{p.open(a.branch.Fork(0))}
}

// debts returns what the messages owe.
func (p *paths) debts(reaches []history.QueueID) history.Route {
	debts := maps.Clone(p.branches)
	for branch, debt := range debts {
		debt.Unread = !p.read[branch.Root()]
		debts[branch] = debt
	}
	for _, id := range reaches {
		if _, routed := debts[id]; !routed {
			debts[id] = history.Debt{Queue: id, Unbound: true, Indirect: p.queues[id]}
		}
	}
	if len(debts) == 0 {
		return history.Route{{}}
	}
	return slices.SortedFunc(maps.Values(debts), func(a, b history.Debt) int { return cmp.Compare(a.Queue, b.Queue) })
}

// routes returns what each variant of a message owes under a topology.
func (s *Scenario) routes(t *topology.Topology) []history.Route {
	var routes []history.Route
	for i := range s.originations {
		routes = append(routes, s.pathsOf(t, &s.originations[i]).debts(s.originations[i].reaches))
	}
	return routes
}
