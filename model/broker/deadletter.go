package broker

import (
	"fmt"
	"time"

	"github.com/warren/warren/model/amqp"
	"github.com/warren/warren/model/queue"
	"github.com/warren/warren/model/topology"
	"github.com/warren/warren/sim/history"
)

// deadLetterCache lets the messages that die alike in one second share one new content.
type deadLetterCache struct {
	second amqp.Timestamp
	stamp  uint32
	routes map[death]deadRoute
}

type death struct {
	content amqp.ContentID
	cause   history.Cause
}

type deadRoute struct {
	route
	letter  *topology.DeadLetter
	circles bool
}

// mostCircling stops a loop that RabbitMQ 3.10 would run for ever: reversing x-death can keep an old
// rejection between two queues that expire into each other, and so hide their cycle.
const mostCircling = 10_000

// deadLetter republishes an entry. Nothing confirms that, so a target that is down or full loses it.
func (m *master) deadLetter(entry *queue.Entry, cause history.Cause) {
	dead := m.routeDeath(death{entry.Content, cause})
	if dead.circles {
		m.node.cluster.circling++
	}
	if m.node.cluster.circling > mostCircling {
		q, _ := m.site.declaration()
		m.node.cluster.kernel.Abandon(fmt.Sprintf("had a message in an endless dead-letter loop through %s", q.Describe("queue")))
		return
	}
	if len(dead.queues)+len(dead.letter.Cycled) == 0 {
		m.site.note(history.Refused, entry, history.DeadLetterUnroutable)
	}
	for _, id := range dead.letter.Cycled {
		m.site.note(history.Refused, entry, history.DeadLetterCycle).Branch = dead.letter.Branch(entry.Branch, id)
	}
	for _, id := range dead.queues {
		message := entry.Message
		message.Branch = dead.letter.Branch(entry.Branch, id)
		m.node.site(id).offer(&letter{dead: true}, message, &dead.route)
	}
}

func (m *master) routeDeath(d death) deadRoute {
	n, cache := m.node, &m.deadLetters
	if second := amqp.Timestamp(n.now() / time.Second); cache.routes == nil || second != cache.second || n.stamp != cache.stamp {
		*cache = deadLetterCache{second, n.stamp, map[death]deadRoute{}}
	}
	dead, cached := cache.routes[d]
	if !cached {
		letter := n.topology.DeadLetter(m.site.id, n.cluster.contents.Get(d.content), d.cause, cache.second)
		id := n.cluster.contents.Add(letter.Content)
		dead = deadRoute{route{id, letter.Content, amqp.Forever, letter.Route.Queues}, &letter, letter.Circles()}
		cache.routes[d] = dead
	}
	return dead
}
