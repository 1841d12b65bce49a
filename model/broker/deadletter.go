package broker

import (
	"fmt"

	"github.com/warren/warren/model/amqp"
	"github.com/warren/warren/model/queue"
	"github.com/warren/warren/model/topology"
	"github.com/warren/warren/model/trap"
	"github.com/warren/warren/model/version"
	"github.com/warren/warren/sim/history"
)

// deadLetterCache lets the messages that die alike in one second share one new content.
type deadLetterCache struct {
	second amqp.Timestamp
	stamp  uint32
	routes map[death]deadRoute
}

type death struct {
	content  amqp.ContentID
	cause    history.Cause
	failures uint32
	pagedOut bool
}

type deadRoute struct {
	route
	letter  *topology.DeadLetter
	circles bool
}

// mostCircling stops a loop that RabbitMQ 3.10 would run for ever: reversing x-death can keep an old
// rejection between two queues that expire into each other, and so hide their cycle.
const mostCircling = 10_000

// noteRemoved records that an entry has left a queue, and reports whether it is a dead letter.
func (s *site) noteRemoved(entry *queue.Entry, cause history.Cause, settings *topology.Settings) bool {
	event := s.note(history.Removed, entry, cause)
	if settings.DeadLetterExchange == nil || !topology.IsDeath(cause) {
		s.node.pass(trap.Removed, s.id, entry.Business)
		return false
	}
	event.Flags = history.DeadLettered
	s.node.pass(trap.DeadLettered, s.id, entry.Business)
	return true
}

// deadLetter republishes an entry. Nothing confirms that, so a target that is down or full loses it.
func (s *site) deadLetter(entry *queue.Entry, cause history.Cause) {
	dead, routable := s.routeDeath(entry, cause)
	if !routable {
		return
	}
	if len(dead.queues)+len(dead.delays)+len(dead.letter.Cycled) == 0 {
		s.note(history.Refused, entry, history.DeadLetterUnroutable)
	}
	for _, id := range dead.letter.Cycled {
		s.note(history.Refused, entry, history.DeadLetterCycle).Branch = dead.letter.Branch(entry.Branch, id)
	}
	s.node.scatter(entry.Message, &dead.route, dead.letter.Forks())
}

// routeDeath reports false if the queue has lost its dead-letter exchange, or the entry goes round without end.
func (s *site) routeDeath(entry *queue.Entry, cause history.Cause) (deadRoute, bool) {
	n, cache := s.node, &s.deadLetters
	q, settings := s.declaration()
	if settings.DeadLetterExchange == nil {
		return deadRoute{}, false
	}
	if second := n.cluster.date(); cache.routes == nil || second != cache.second || n.stamp != cache.stamp {
		*cache = deadLetterCache{second, n.stamp, map[death]deadRoute{}}
	}
	original := n.cluster.contents.Get(entry.Content)
	key := death{entry.Content, cause, failuresAfter(entry, cause, original.Failures, settings.Quorum), entry.Storage&queue.PagedOut != 0}
	dead, cached := cache.routes[key]
	if !cached {
		if key.pagedOut { // RabbitMQ has not decoded its properties, so x-death gets no original-expiration
			original = new(*original)
			original.Expiration = ""
		}
		letter := n.topology.DeadLetter(s.id, original, cause, cache.second)
		letter.Content.Failures = key.failures
		for _, delay := range letter.Route.Delays {
			delay.Content.Failures = key.failures
		}
		dead = deadRoute{route{id: n.cluster.contents.Add(letter.Content), content: letter.Content, ttl: amqp.Forever}, &letter, letter.Circles()}
		n.follow(&dead.route, letter.Route)
		cache.routes[key] = dead
	}
	if dead.circles {
		if n.cluster.circling++; n.cluster.circling > mostCircling {
			n.cluster.kernel.Abandon(fmt.Sprintf("had a message in an endless dead-letter loop through %s", q.Describe("queue")))
			return dead, false
		}
	}
	return dead, true
}

// failuresAfter returns the delivery count that a dead letter takes with it, given the one that it came with.
func failuresAfter(entry *queue.Entry, cause history.Cause, count uint32, quorum *version.Quorum) uint32 {
	if quorum == nil || !quorum.CarriesCount {
		return count
	}
	if count += uint32(entry.Losses); quorum.LimitSpansQueues {
		count = entry.Returns
	}
	if cause == history.Rejected {
		count++
	}
	return count
}
