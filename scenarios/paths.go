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

// paths is everywhere that one producer's messages can go: by routing, and then by dead-lettering.
type paths struct {
	queues    map[history.QueueID]bool
	exchanges map[topology.Name][]*amqp.Content // with the forms in which a message gets there
	branches  map[history.QueueID]history.Debt
}

// arrival is a copy that gets to a queue.
type arrival struct {
	queue, branch history.QueueID
	content       *amqp.Content
}

func pathsOf(t *topology.Topology, producer *app.ProducerConfig) *paths {
	p := &paths{map[history.QueueID]bool{}, map[topology.Name][]*amqp.Content{}, map[history.QueueID]history.Debt{}}
	content := producer.Content()
	content.ExtraKeys = content.HeaderKeys()
	first := t.Eventually(t.Route(producer.Vhost, content))
	p.passThrough(first.Exchanges, content)
	var arrivals []arrival
	for _, id := range first.Queues {
		p.branches[id] = history.Debt{Queue: id}
		arrivals = append(arrivals, arrival{id, id, content})
	}

	// Where a dead letter goes depends on its keys and on why it first and last died, not on its whole past.
	type form struct {
		queue, branch                       history.QueueID
		routingKey, firstReason, lastReason string
	}
	for seen := map[form]bool{}; len(arrivals) > 0; arrivals = arrivals[1:] {
		a := arrivals[0]
		p.queues[a.queue] = true
		firstReason, _ := a.content.Headers["x-first-death-reason"].(string)
		lastReason, _ := a.content.Headers["x-last-death-reason"].(string)
		here := form{a.queue, a.branch, a.content.RoutingKey, firstReason, lastReason}
		if _, settings := t.QueueByID(a.queue); settings.DeadLetterExchange != nil && !seen[here] {
			seen[here] = true
			for _, cause := range []history.Cause{history.Rejected, history.Expired, history.Overflow, history.DeliveryLimit} {
				letter := t.DeadLetter(a.queue, a.content, cause, 0)
				letter.Route = t.Eventually(letter.Route)
				arrivals = append(arrivals, p.follow(a.branch, letter)...)
			}
		}
	}
	return p
}

func (p *paths) passThrough(exchanges []topology.Name, content *amqp.Content) {
	for _, name := range exchanges {
		p.exchanges[name] = append(p.exchanges[name], content)
	}
}

// follow returns where a dead letter arrives, with any cycle open, since that depends on its past.
func (p *paths) follow(branch history.QueueID, letter topology.DeadLetter) []arrival {
	p.passThrough(letter.Route.Exchanges, letter.Content)
	var arrivals []arrival
	var forks []history.QueueID
	for _, id := range slices.Sorted(slices.Values(slices.Concat(letter.Route.Queues, letter.Cycled))) {
		fork := letter.Branch(branch, id)
		p.branches[fork] = history.Debt{Queue: fork, Splits: p.branches[fork].Splits}
		arrivals, forks = append(arrivals, arrival{id, fork, letter.Content}), append(forks, fork)
	}
	debt := p.branches[branch]
	if len(forks) > 1 && !slices.ContainsFunc(debt.Splits, func(known []history.QueueID) bool { return slices.Equal(known, forks) }) {
		debt.Splits = append(debt.Splits, forks)
		p.branches[branch] = debt
	}
	return arrivals
}

// debts returns what a producer's messages owe.
func (p *paths) debts(reaches []history.QueueID) history.Route {
	debts := maps.Clone(p.branches)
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

// routes returns what each producer's messages owe under a topology.
func (s *Scenario) routes(t *topology.Topology) []history.Route {
	var routes []history.Route
	for i := range s.plan.Producers {
		routes = append(routes, pathsOf(t, &s.plan.Producers[i]).debts(s.reaches[i]))
	}
	return routes
}
