package scenarios

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/warren/warren/model/amqp"
	"github.com/warren/warren/model/queue"
	"github.com/warren/warren/model/topology"
	"github.com/warren/warren/scenarios/document"
	"github.com/warren/warren/sim/history"
)

func (l *linter) checkQueues() {
	roles := l.layout().roles
	for _, group := range l.cast.Groups {
		roles[group.Queue] = workQueue
	}
	for _, q := range l.topology.Queues() {
		l.checkDeadLetterRoute(q)
		l.checkReplicas(q)
		if q.Type() == topology.Quorum {
			l.checkDeliveryLimit(q, roles[q.ID])
			l.checkAtLeastOnce(q)
		}
	}
}

// whereSet returns the argument or policy that gives a key to an entry, or else the entry.
func (l *linter) whereSet(entry *document.Node, argument, key, kind string) document.Position {
	if entry.Get("arguments").Get(argument) == nil {
		for _, p := range l.topology.PoliciesOf(keyOf(entry, l.file.Vhost).name, kind) {
			if p.Definition.Has(key) {
				return l.policyAt(&p, "definition", key)
			}
		}
	}
	return entry.At("arguments", argument)
}

func (l *linter) reportQueue(rule Rule, q *topology.Queue, key, format string, args ...any) {
	entry := l.file.Queues[q.ID-1].Source
	at := entry.Position
	if l.topology.Asked(q, key) != nil {
		at = l.whereSet(entry, "x-"+key, key, q.Type())
	}
	l.report(rule, at, "queue", q.Name, "queue %q %s", l.label(q.Name), fmt.Sprintf(format, args...))
}

func (l *linter) checkDeadLetterRoute(q *topology.Queue) {
	const key = "dead-letter-exchange"
	exchange, keys := l.deadLetters(q)
	if keys == nil {
		return
	}
	if _, missing := l.topology.Exchange(exchange); missing != nil {
		l.reportQueue(MissingDeadLetterExchange, q, key, "dead-letters to %q, which does not exist", exchange.Name)
		return
	}
	var lost []string
	for _, k := range keys {
		couldNameAQueue := exchange.Name == "" && k.IsPattern
		if !couldNameAQueue && l.someWaysFrom(exchange, k) == nil {
			lost = append(lost, strconv.Quote(k.Text))
		}
	}
	switch {
	case lost == nil || slices.ContainsFunc(l.export.gaps, func(g gap) bool { return g.entry == nil && g.isOn("exchange", exchange) }): // a shovel
	case exchange.Name == "":
		l.reportQueue(UnroutableDeadLetters, q, key, "dead-letters to the default exchange, but no queue is named %s", firstFew(lost))
	case l.waysFrom(exchange, topology.AnyKey) == nil:
		l.reportQueue(UnroutableDeadLetters, q, key, "dead-letters to %q, which is bound to no queue", exchange.Name)
	default:
		l.reportQueue(UnroutableDeadLetters, q, key, "dead-letters to %q, which routes %s to no queue", exchange.Name, firstFew(lost))
	}
}

// checkReplicas spares a queue that is not meant to last.
func (l *linter) checkReplicas(q *topology.Queue) {
	if l.file.Broker.Nodes == 1 || !q.Durable || q.AutoDelete {
		return
	}
	settings := l.settings(q.ID)
	mirroring := settings.Mirroring
	oneNodeNamed := mirroring.Mode == "nodes" && len(amqp.Table{"": l.topology.Asked(q, "ha-params")}.Strings("")) == 1
	switch {
	case q.Type() == topology.Classic && mirroring.Mode == "", mirroring.Copies == 1, oneNodeNamed, settings.Copies == 1:
		l.reportQueue(UnreplicatedQueue, q, "", "has one copy in a cluster of %d, so it is out of reach while its node is down", l.file.Broker.Nodes)
	case mirroring.Mode != "" && !mirroring.AutoSync:
		l.reportQueue(ManualMirrorSync, q, "ha-mode", "syncs its mirrors by hand, so one that restarts stays without the backlog; set ha-sync-mode: automatic")
	}
}

// checkDeliveryLimit spares the default limit of a queue that nothing is meant to consume.
func (l *linter) checkDeliveryLimit(q *topology.Queue, purpose role) {
	const key = "delivery-limit"
	settings := l.settings(q.ID)
	switch {
	case settings.DeadLetterExchange != nil || settings.DeliveryLimit >= queue.Unlimited-1:
	case l.topology.Asked(q, key) != nil:
		l.reportQueue(DeliveryLimitDrops, q, key, "has a delivery limit of %d and no dead-letter exchange, so it drops what exceeds that", settings.DeliveryLimit)
	case purpose == workQueue:
		l.reportQueue(DeliveryLimitDrops, q, key, "has RabbitMQ %s's default delivery limit of %d and no dead-letter exchange, so it drops what exceeds that",
			l.topology.Profile().Name, settings.DeliveryLimit)
	}
}

func (l *linter) checkAtLeastOnce(q *topology.Queue) {
	const key = "dead-letter-strategy"
	switch settings := l.settings(q.ID); {
	case settings.AtLeastOnce || l.topology.Asked(q, key) != "at-least-once":
	case settings.Overflow != queue.RejectPublish:
		l.reportQueue(AtLeastOnceIgnored, q, key, "asks for at-least-once without overflow: reject-publish, so it dead-letters at most once")
	default:
		l.reportQueue(AtLeastOnceIgnored, q, key, "asks for at-least-once, but has no dead-letter exchange")
	}
}

func (l *linter) checkAlternates() {
	const key = "alternate-exchange"
	for _, x := range l.file.Exchanges {
		name := keyOf(x.Source, l.file.Vhost).name
		alternate, has := l.topology.Alternate(name)
		if _, missing := l.topology.Exchange(alternate); has && missing != nil {
			l.report(MissingAlternateExchange, l.whereSet(x.Source, key, key, "exchange"), "exchange", name,
				"exchange %q has the alternate %q, which does not exist", l.label(name), alternate.Name)
		}
	}
}

// stay is a message in a queue.
type stay struct {
	queue history.QueueID
	key   string
}

// checkCycles follows the deaths that need no consumer. RabbitMQ drops a message that they bring back to a queue.
func (l *linter) checkCycles() {
	onward, reported := map[stay][]stay{}, map[history.QueueID]bool{}
	next := func(from stay) []stay {
		if _, known := onward[from]; !known {
			onward[from] = l.afterDeath(from)
		}
		return onward[from]
	}
	for _, q := range l.topology.Queues() {
		_, keys := l.deadLetters(q)
		for _, k := range keys {
			if reported[q.ID] {
				break
			}
			var names []string
			for _, id := range cycleFrom(stay{q.ID, k.Example(anyWord)}, next) {
				reported[id], names = true, append(names, strconv.Quote(l.cast.Queues[id]))
			}
			if names != nil {
				l.reportQueue(DeadLetterCycle, q, "dead-letter-exchange",
					"gets its own dead letters back, by expiry or overflow in %s; with no rejection in the cycle, RabbitMQ drops them", firstFew(names))
			}
		}
	}
}

// passesOn reports whether a queue can dead-letter a message by letting it expire or overflow.
func (l *linter) passesOn(id history.QueueID) bool {
	settings := l.settings(id)
	overflows := min(settings.MaxLength, settings.MaxBytes) < queue.Unlimited && settings.Overflow != queue.RejectPublish
	return settings.DeadLetterExchange != nil && (overflows || l.expiresOnward(id))
}

// afterDeath returns where such a message goes, leaving out the queues that no cycle can run through.
func (l *linter) afterDeath(from stay) (stays []stay) {
	if !l.passesOn(from.queue) {
		return nil
	}
	letter := l.topology.DeadLetter(from.queue, &amqp.Content{RoutingKey: from.key}, history.Expired, 0)
	for _, id := range slices.Concat(letter.Cycled, letter.Route.Queues) {
		if l.passesOn(id) {
			stays = append(stays, stay{id, letter.Content.RoutingKey})
		}
	}
	return stays
}

// cycleFrom returns the queues on the shortest way back to the first, or nil.
func cycleFrom(start stay, next func(stay) []stay) (cycle []history.QueueID) {
	before := map[stay]stay{}
	for line := []stay{start}; len(line) > 0; line = line[1:] {
		for _, to := range next(line[0]) {
			if to.queue == start.queue {
				for at := line[0]; at.queue != 0; at = before[at] {
					cycle = append(cycle, at.queue)
				}
				slices.Reverse(cycle)
				return cycle
			}
			if _, seen := before[to]; !seen {
				before[to], line = line[0], append(line, to)
			}
		}
	}
	return nil
}
