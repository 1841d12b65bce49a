package broker

import (
	"fmt"
	"time"

	"github.com/warren/warren/model/amqp"
	"github.com/warren/warren/model/queue"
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
	cycled bool
}

// mostLaps stops a loop that RabbitMQ 3.10 would run for ever: reversing x-death can keep an old
// rejection between two queues that expire into each other, and so hide their cycle.
const mostLaps = 1000

// deadLetter republishes an entry. Nothing confirms that, so a target that is down or full loses it.
func (m *master) deadLetter(entry *queue.Entry, cause history.Cause) {
	dead := m.routeDeath(death{entry.Content, cause})
	if dead.content.Laps > mostLaps {
		q, _ := m.site.declaration()
		m.node.cluster.kernel.Abandon(fmt.Sprintf("had a message in an endless dead-letter loop through %s", q.Describe("queue")))
		return
	}
	if len(dead.queues) == 0 {
		why := history.DeadLetterUnroutable
		if dead.cycled {
			why = history.DeadLetterCycle
		}
		m.site.note(history.Refused, entry, why)
	}
	for _, id := range dead.queues {
		m.node.site(id).offer(&letter{dead: true}, entry.Message, &dead.route)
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
		dead = deadRoute{route{id, letter.Content, amqp.Forever, letter.Route.Queues}, letter.Cycled}
		cache.routes[d] = dead
	}
	return dead
}
