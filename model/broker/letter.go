package broker

import (
	"github.com/warren/warren/model/amqp"
	"github.com/warren/warren/model/queue"
	"github.com/warren/warren/sim/history"
)

// letter is what channels, masters and mirrors send one another, on one node or between two.
// What goes with every message is plain data. The rest is an errand: a function for the receiving
// node to run, which may carry values from the sender but must not reach back into it.
type letter struct {
	kind    letterKind
	from    history.NodeID
	origin  history.NodeID // of the publish that a replicate speaks of
	verdict verdict
	outcome queue.Outcome
	more    bool // another settle follows
	dead    bool // a publish of a dead letter
	queue   history.QueueID
	to      queue.Subscription // the channel concerned, and the consumer if it is a delivery
	ticket  uint64             // what to confirm a publish with; zero if nobody waits
	serial  uint64             // orders a node's publishes
	version version64          // of the record that a publish was addressed by; for a group, its incarnation
	receipt queue.Receipt
	entry   queue.Entry
	errand  func(*Node)
	raft    *raftMessage
}

type letterKind uint8

const (
	publishLetter   letterKind = iota // to the master and every mirror
	confirmLetter                     // from each of those
	deliverLetter                     // from the master
	settleLetter                      // to the master
	replicateLetter                   // from the master: what it made of a publish
	forgetLetter                      // from the master: an entry is gone
	masterErrand                      // waits its turn with the master's other work
	nodeErrand
	membershipErrand // the only kind that a node takes when RabbitMQ is not running there

	// Groups pay no heed to Mnesia, so these pass between nodes that are not each other's members.
	raftLetter     // between members
	commandLetter  // from a session: one command, in a Raft message for the term that it counts on
	progressLetter // to a session: ticket is the last of its commands applied, serial its last call's result, entry.Seq the term
	checkoutLetter // to a session: a delivery
	groupErrand
)

// verdict is one replica's answer to a publish.
type verdict uint8

const (
	accepted verdict = iota
	refused
	absent // there is no such replica
)

// post sends a letter. One to a node with no link is lost, as that node will be found to be.
func (n *Node) post(to history.NodeID, l *letter) {
	l.from = n.id
	if to == n.id {
		*n.mailbox.Grow() = *l
		return
	}
	size := amqp.MethodSize
	if l.kind == publishLetter || l.kind == deliverLetter || l.kind == checkoutLetter || l.kind == replicateLetter {
		size += int(l.entry.Size)
	}
	n.transmit(to, l, size)
}

func (n *Node) transmit(to history.NodeID, l *letter, size int) {
	if link := n.peers[to].link; link != nil {
		link.socket.Send(l, size)
	}
}

func (n *Node) tell(to history.NodeID, errand func(*Node)) {
	n.post(to, &letter{kind: nodeErrand, errand: errand})
}

// tellPeer reaches a node whether or not it is running or a member.
func (n *Node) tellPeer(to history.NodeID, errand func(*Node)) {
	n.post(to, &letter{kind: membershipErrand, errand: errand})
}

func (n *Node) tellMembers(errand func(*Node)) {
	for member := range n.members().all() {
		n.tell(member, errand)
	}
}

// readMail handles what the node has sent to itself. Every way into a node ends with it,
// so no handler ever runs inside another.
func (n *Node) readMail() {
	for n.mailbox.Len() > 0 || len(n.flushing) > 0 {
		if n.mailbox.Len() > 0 {
			n.reading = *n.mailbox.Front()
			n.mailbox.DropFront()
			n.open(&n.reading)
		} else {
			last := len(n.flushing) - 1
			m := n.flushing[last]
			n.flushing = n.flushing[:last]
			m.flush()
		}
	}
	for _, ch := range n.confirming {
		ch.sendConfirms()
	}
	n.confirming = n.confirming[:0]
}

func (n *Node) open(l *letter) {
	switch l.kind {
	case nodeErrand, membershipErrand, groupErrand:
		l.errand(n)
	case confirmLetter:
		if ch := n.cluster.channel(l.to.Channel.ID); ch != nil {
			ch.confirmed(l.ticket, l.from, l.verdict)
		}
	case deliverLetter:
		if ch := n.cluster.channel(l.to.Channel.ID); ch != nil {
			ch.deliver(l)
		}
	case raftLetter, commandLetter, progressLetter, checkoutLetter:
		n.site(l.queue).openForGroup(l)
	default:
		n.site(l.queue).open(l)
	}
}

func (s *site) openForGroup(l *letter) {
	switch {
	case s.record.state != replicated || version64(s.record.term) != l.version:
	case l.kind == commandLetter:
		s.takeCommand(l)
	case l.kind == raftLetter:
		if s.member != nil {
			s.member.raft.Receive(l.from, l.raft)
		}
	default:
		if session := s.sessions[l.to.Channel.ID]; session != nil {
			session.open(l)
		}
	}
}
