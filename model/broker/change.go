package broker

import (
	"slices"

	"github.com/warren/warren/model/amqp"
	"github.com/warren/warren/sim/history"
)

// change is an edit of the metadata that this node has asked for. The lowest member puts all edits in
// one order, and is asked again whenever it may have been replaced.
type change struct {
	edit *edit
	done func(*amqp.Error)
}

// commit is the lowest member's wait for the others to make an edit, so that one that is answered outlives it.
type commit struct {
	heard, unheard nodeSet
	answer         func()
}

func (n *Node) mayChangeMetadata() bool {
	return !n.settling && (!n.cluster.profile.Khepri || n.isMajority(n.members()))
}

// change asks for an edit, and calls done, unless that is nil, with the verdict.
func (n *Node) change(work func(*Node) *amqp.Error, done func(*amqp.Error)) {
	c := &change{&edit{work}, done}
	n.changes = append(n.changes, c)
	n.submit(c)
}

func (n *Node) resubmitChanges() {
	for _, c := range n.changes {
		n.submit(c)
	}
}

func (n *Node) submit(c *change) {
	if !n.mayChangeMetadata() {
		return
	}
	asker, e := n.id, c.edit
	n.tell((n.members() | setOf(n.id)).lowest(), func(leader *Node) {
		leader.lead(e, func(err *amqp.Error) {
			leader.tell(asker, func(a *Node) {
				if i := slices.Index(a.changes, c); i >= 0 {
					if a.changes = slices.Delete(a.changes, i, i+1); c.done != nil {
						c.done(err)
					}
				}
			})
		})
	})
}

func (n *Node) lead(e *edit, answer func(*amqp.Error)) {
	if err := n.apply(e); err != nil {
		answer(err)
		return
	}
	leader, c := n.id, &commit{unheard: n.members(), answer: func() { answer(nil) }}
	n.commits = append(n.commits, c)
	n.tellMembers(func(m *Node) {
		_ = m.apply(e) // the leader's verdict is the one that counts
		from := setOf(m.id)
		m.tell(leader, func(l *Node) {
			c.heard, c.unheard = c.heard|from, c.unheard&^from
			l.answerCommits()
		})
	})
	n.answerCommits()
}

func (n *Node) commitWithout(lost history.NodeID) {
	for _, c := range n.commits {
		c.unheard &^= setOf(lost)
	}
}

// answerCommits waits, as Mnesia does, for every member. Khepri needs a majority, whoever is a member.
func (n *Node) answerCommits() {
	n.commits = slices.DeleteFunc(n.commits, func(c *commit) bool {
		safe := c.unheard == 0 && !n.settling
		if n.cluster.profile.Khepri {
			safe = n.isMajority(c.heard)
		}
		if safe {
			c.answer()
		}
		return safe
	})
}
