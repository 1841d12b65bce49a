// Package replica is what each member of a quorum queue or a stream makes of its Raft log: the queue, and the
// channels that use it. It must know nothing of how the log is agreed, or who leads.
package replica

import (
	"slices"
	"time"

	"github.com/warren/warren/model/queue"
	"github.com/warren/warren/model/stream"
	"github.com/warren/warren/model/topology"
	"github.com/warren/warren/sim/history"
)

// Settings are a queue's, resolved.
type Settings = topology.Settings

// Observer is told what commands do.
type Observer interface {
	queue.Observer
	// Progressed says that a session's channel has something to learn.
	Progressed(session *Session)
}

// Session is what the machine knows of one channel.
type Session struct {
	Channel queue.Channel
	Applied uint64 // the Number of its last command; any up to here that comes again is ignored
	Result  int    // of its last call
	Refused bool   // it must nack publishes, as the queue is over its limit

	publishes bool
}

// DeadLetter is a message that a queue keeps until it has been dead-lettered at least once.
type DeadLetter struct {
	queue.Entry
	Cause  history.Cause
	Number uint64
}

// Machine is a quorum queue or a stream: one of Queue and Stream is nil.
type Machine struct {
	Queue  *queue.Queue
	Stream *stream.Log
	Dead   []DeadLetter // oldest first

	observer  Observer
	sessions  []Session // in order of channel
	deadBytes int64
	deaths    uint64
	low       bool
	arriving  queue.Entry // the entry being published, kept here to stay off the heap
}

// New returns an empty machine for a type of queue.
func New(now time.Duration, kind string, settings *Settings, firstSeq uint64, observer Observer) *Machine {
	m := &Machine{observer: observer, low: true}
	if kind == topology.Stream {
		m.Stream = &stream.Log{Retention: settings.Retention}
	} else {
		m.Queue = queue.New(now, settings.Rules, keeper{observer, m}, firstSeq, nil)
	}
	return m
}

// Clone returns a copy that can be commanded on its own, and tells another observer.
func (m *Machine) Clone(observer Observer) *Machine {
	clone := new(*m)
	clone.observer, clone.sessions, clone.Dead = observer, slices.Clone(m.sessions), slices.Clone(m.Dead)
	if m.Stream != nil {
		clone.Stream = m.Stream.Clone()
	} else {
		clone.Queue = m.Queue.Clone(keeper{observer, clone})
	}
	return clone
}

// Sessions returns every session, good until the next command.
func (m *Machine) Sessions() []Session { return m.sessions }

// Session returns a channel's session, good until the next command, or nil.
func (m *Machine) Session(channel queue.Channel) *Session {
	if i, found := m.find(channel); found {
		return &m.sessions[i]
	}
	return nil
}

// find is slices.BinarySearchFunc written out, as every member calls it for every command.
func (m *Machine) find(channel queue.Channel) (int, bool) {
	low, high := 0, len(m.sessions)
	for low < high {
		switch middle := (low + high) / 2; {
		case m.sessions[middle].Channel.ID == channel.ID:
			return middle, true
		case m.sessions[middle].Channel.ID < channel.ID:
			low = middle + 1
		default:
			high = middle
		}
	}
	return low, false
}

// Counts returns what queue.declare reports.
func (m *Machine) Counts() (messages, consumers int) {
	if m.Stream != nil {
		return m.Stream.Len(), 0
	}
	return m.Queue.Ready(), m.Queue.Consumers()
}

// Len returns the number of entries.
func (m *Machine) Len() int {
	if m.Stream != nil {
		return m.Stream.Len()
	}
	return m.Queue.Len() + len(m.Dead)
}

// Each visits every entry of the queue or stream.
func (m *Machine) Each(visit func(entry *queue.Entry, unacked bool)) {
	if m.Stream != nil {
		m.Stream.Each(func(entry *queue.Entry) { visit(entry, false) })
	} else {
		m.Queue.Each(visit)
	}
}

// Apply carries out a command, unless it is a channel's and comes again or too soon.
func (m *Machine) Apply(c *Command) {
	switch {
	case c.Kind == 0:
	case c.Kind == Close:
		m.release(c.At, func(channel queue.Channel) bool { return channel == c.From.Channel }, c.Why)
		m.observer.Progressed(&Session{Channel: c.From.Channel, Applied: c.Number})
	case c.Kind > Close:
		m.obey(c)
	case c.Number == 0:
		m.publish(c)
	default:
		m.serve(c)
	}
	if m.Queue != nil && m.Queue.Rules().Overflow == queue.RejectPublish {
		m.watchLimit()
	}
}

func (m *Machine) serve(c *Command) {
	i, found := m.find(c.From.Channel)
	if !found && c.Number == 1 {
		m.sessions, found = slices.Insert(m.sessions, i, Session{Channel: c.From.Channel}), true
	}
	if !found {
		return
	}
	s := &m.sessions[i]
	if c.Number == s.Applied+1 {
		s.Applied++
		m.carryOut(c, s)
	}
	m.observer.Progressed(s)
}

func (m *Machine) carryOut(c *Command, s *Session) {
	switch q := m.Queue; c.Kind {
	case Publish:
		s.publishes = true
		m.publish(c)
	case Settle:
		if q.Settle(s.Channel, c.Receipt, c.Outcome) || !c.More {
			q.Advance(c.At)
		}
	case Register:
		s.publishes = true
	case Consume:
		q.Consume(c.At, *c.Consumer)
	case Cancel:
		q.Cancel(c.At, s.Channel, c.From.Tag)
	case Get:
		q.Get(c.At, c.From, c.Receipt.Seq)
		s.Result = q.Ready()
	case Purge:
		s.Result = q.Purge()
	}
}

func (m *Machine) publish(c *Command) {
	m.arriving = c.Entry // the log's copy may yet be sent to another member
	if m.Stream == nil {
		m.Queue.Publish(c.At, &m.arriving)
		return
	}
	m.Stream.Append(c.At, &m.arriving, m.truncated)
	m.observer.Enqueued(&m.arriving)
}

func (m *Machine) truncated(entry *queue.Entry) { m.observer.Removed(entry, history.Truncated) }

func (m *Machine) obey(c *Command) {
	node := c.From.Channel.Node
	if c.Kind == NodeUp {
		m.release(c.At, func(channel queue.Channel) bool {
			return channel.Node == node && int16(channel.Life-c.From.Channel.Life) < 0
		}, history.ConsumerLost)
	}
	switch q := m.Queue; {
	case q == nil:
		switch c.Kind {
		case Configure:
			m.Stream.Retention = c.Settings.Retention
		case Expire:
			m.Stream.Trim(c.At, m.truncated)
		}
	case c.Kind == Expire:
		q.Advance(c.At)
	case c.Kind == Configure:
		m.configure(c)
	case c.Kind == NodeDown:
		q.Suspect(c.At, node)
	case c.Kind == NodeUp:
		q.Trust(c.At, node)
	case c.Kind == Forwarded:
		m.forget(c.Number)
	}
}

// ReleaseAll ends every session.
func (m *Machine) ReleaseAll(now time.Duration) {
	m.release(now, func(queue.Channel) bool { return true }, history.ConsumerLost)
}

func (m *Machine) release(now time.Duration, gone func(queue.Channel) bool, why history.Cause) {
	m.sessions = slices.DeleteFunc(m.sessions, func(s Session) bool { return gone(s.Channel) })
	if m.Queue != nil {
		m.Queue.Release(now, gone, why)
	}
}

func (m *Machine) configure(c *Command) {
	if !c.Settings.AtLeastOnce {
		m.Dead, m.deadBytes = nil, 0
	}
	if c.Settings.Overflow != queue.RejectPublish {
		m.refuse(false)
	}
	m.Queue.SetRules(c.At, c.Settings.Rules)
}

// watchLimit has publishers refused from when the queue goes over its limit until it is well under it.
func (m *Machine) watchLimit() {
	over, low := m.Queue.Fullness(int64(len(m.Dead)), m.deadBytes)
	if over || low && !m.low {
		m.refuse(over)
	}
	m.low = low
}

func (m *Machine) refuse(refused bool) {
	for i := range m.sessions {
		if s := &m.sessions[i]; s.publishes && s.Refused != refused {
			s.Refused = refused
			m.observer.Progressed(s)
		}
	}
}

// keeper passes on what a queue does, and keeps the dead letters that need a confirm.
type keeper struct {
	queue.Observer
	machine *Machine
}

func (k keeper) Removed(entry *queue.Entry, cause history.Cause) {
	if m := k.machine; m.Queue.Rules().AtLeastOnce && topology.IsDeath(cause) {
		m.deaths++
		m.Dead, m.deadBytes = append(m.Dead, DeadLetter{*entry, cause, m.deaths}), m.deadBytes+int64(entry.Size)
	}
	k.Observer.Removed(entry, cause)
}

// forget closes the gap from the front, since only the oldest few are ever under way.
func (m *Machine) forget(number uint64) {
	if i := slices.IndexFunc(m.Dead, func(d DeadLetter) bool { return d.Number >= number }); i >= 0 && m.Dead[i].Number == number {
		m.deadBytes -= int64(m.Dead[i].Size)
		copy(m.Dead[1:], m.Dead[:i])
		m.Dead = m.Dead[1:]
	}
}
