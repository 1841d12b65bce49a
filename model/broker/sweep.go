package broker

import (
	"maps"
	"slices"

	"github.com/warren/warren/model/amqp"
	"github.com/warren/warren/model/queue"
	"github.com/warren/warren/model/replica"
	"github.com/warren/warren/model/topology"
	"github.com/warren/warren/sim/deque"
	"github.com/warren/warren/sim/history"
)

// editWeight makes a sweep due after a thousand or so edits. It is more than one takes in memory, since every
// deleted queue that is not swept also slows each declaration.
const editWeight = 32 << 10

// Unswept returns the bytes of all contents, and a like measure of the other things that a Sweep may free.
func (c *Cluster) Unswept() int64 {
	return c.contents.Bytes() + editWeight*int64(len(c.nodes[0].edits))
}

// Sweep frees what a cluster that runs without end no longer needs. It overlooks the network and the disks, so
// nothing may be in flight, and no node may ever fail. The caller lists the contents that it still holds itself.
func (c *Cluster) Sweep(listOthers func(keep func(amqp.ContentID))) {
	c.contents.Sweep(func(keep func(amqp.ContentID)) {
		listOthers(keep)
		for _, n := range c.nodes {
			n.listContents(keep)
		}
	})
	c.circling = 0
	for _, n := range c.nodes {
		n.stamp = c.newID() // cached routes name contents
	}
	if slices.ContainsFunc(c.nodes, func(n *Node) bool { return len(n.changes) > 0 }) {
		return
	}
	for _, n := range c.nodes {
		n.edits, n.applied = nil, nil
	}
	maps.DeleteFunc(c.queueIDs, func(_ topology.Name, id history.QueueID) bool {
		q, _ := c.nodes[0].topology.QueueByID(id)
		if q == nil {
			c.spareQueues = append(c.spareQueues, id)
		}
		return q == nil
	})
	slices.Sort(c.spareQueues)
}

func (n *Node) listContents(keep func(amqp.ContentID)) {
	frames := func(waiting *deque.Deque[amqp.Frame]) {
		for frame := range waiting.All() {
			keep(frame.Message.Content)
		}
	}
	for _, c := range n.connections {
		frames(&c.unread)
	}
	n.eachChannel(func(ch *channel) {
		if frames(&ch.backlog); ch.got != nil {
			keep(ch.got.Message.Content)
		}
		if ch.transaction == nil {
			return
		}
		for _, p := range ch.transaction.publishes {
			keep(p.route.id)
			for _, delay := range p.route.delays {
				keep(delay.content)
			}
		}
	})
	if n.delayer != nil {
		for _, message := range n.delayer.waiting {
			keep(message.Content)
		}
	}
	n.eachSite(func(s *site) { s.listContents(keep) })
}

func (s *site) listContents(keep func(amqp.ContentID)) {
	entry := func(entry *queue.Entry, _ bool) { keep(entry.Content) }
	command := func(command *replica.Command) { keep(command.Entry.Content) }
	s.deadLetters = deadLetterCache{}
	if m := s.master; m != nil {
		m.queue.Each(entry)
		for l := range m.postponed.All() {
			keep(l.entry.Content)
		}
	}
	if m := s.member; m != nil {
		m.machine.Each(entry)
		m.raft.EachUnapplied(command)
		for i := range m.machine.Dead {
			keep(m.machine.Dead[i].Content)
		}
	}
	s.eachSession(func(session *session) {
		for next := range session.pending.All() {
			command(&next.Command)
		}
		for i := range session.held {
			command(&session.held[i].Command)
		}
	})
}
