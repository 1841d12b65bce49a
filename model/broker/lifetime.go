package broker

import (
	"time"

	"github.com/warren/warren/model/amqp"
	"github.com/warren/warren/model/queue"
	"github.com/warren/warren/model/topology"
	"github.com/warren/warren/sim"
	"github.com/warren/warren/sim/history"
)

// quorumTick is how often a quorum queue looks whether it has expired.
const quorumTick = 5 * time.Second

// removal returns the edit that deletes a queue, if it exists and is still the one meant.
func removal(name topology.Name, why history.Cause, meant func(*topology.Queue, *site) bool) func(*Node) *amqp.Error {
	return func(n *Node) *amqp.Error {
		if q, _ := n.topology.Queue(name); q != nil && (meant == nil || meant(q, n.site(q.ID))) {
			n.editTopology().DeleteQueue(name)
			n.site(q.ID).delete(why)
		}
		return nil
	}
}

// removal returns the edit that deletes this queue, and not one of its name declared since.
func (s *site) removal(why history.Cause) func(*Node) *amqp.Error {
	q, _ := s.declaration()
	term := s.record.term
	return removal(q.Name, why, func(_ *topology.Queue, same *site) bool { return same.record.term <= term })
}

func (s *site) deleteIfTransient() {
	if q, _ := s.declaration(); !q.Durable && s.record.term != 0 && s.node.mayChangeMetadata() {
		_ = s.node.apply(&edit{s.removal(history.NodeLost)}) // a removal is never refused
	}
}

// deleteIfDeserted reports whether an auto-delete queue has lost its last consumer.
func (m *master) deleteIfDeserted() bool {
	q, _ := m.site.declaration()
	if q.AutoDelete && m.queue.Deserted() {
		m.node.change(m.site.removal(history.AutoDeleted), nil)
		return true
	}
	return false
}

// deadlines wakes a master or a leader when a message expires, and deletes its queue when that does.
type deadlines struct {
	message, queue     *sim.Timer
	messageAt, queueAt sim.Time
}

func (s *site) newDeadlines(messageDue, queueDue func()) deadlines {
	return deadlines{message: s.node.newTimer(messageDue), queue: s.node.newTimer(queueDue)}
}

func (s *site) deleteAsExpired() {
	edit := s.removal(history.QueueExpired)
	s.node.tell(s.node.id, func(n *Node) { n.change(edit, nil) }) // its caller may be applying the log
}

// watch leaves a message's timer that is early as it is, which spares resetting it for every message.
func (d *deadlines) watch(q *queue.Queue) {
	switch due := q.NextExpiry(); {
	case due == amqp.Forever:
		d.message.Stop()
	case due < d.messageAt || !d.message.IsSet():
		d.messageAt = due
		d.message.Set(due)
	}
	due := q.ExpiresAt()
	if due == amqp.Forever {
		d.queue.Stop()
		return
	}
	if q.Rules().Quorum != nil {
		due = due.Truncate(quorumTick) + quorumTick
	}
	if d.queue.SetBackground(q.Len() == 0); due != d.queueAt || !d.queue.IsSet() {
		d.queueAt = due
		d.queue.Set(due)
	}
}

func (d *deadlines) stop() {
	d.message.Stop()
	d.queue.Stop()
}
