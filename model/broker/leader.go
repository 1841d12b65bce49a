package broker

import (
	"slices"
	"time"

	"github.com/warren/warren/model/amqp"
	"github.com/warren/warren/model/queue"
	"github.com/warren/warren/model/replica"
	"github.com/warren/warren/model/stream"
	"github.com/warren/warren/model/topology"
	"github.com/warren/warren/model/trap"
	"github.com/warren/warren/sim"
	"github.com/warren/warren/sim/history"
)

// leader is what a member does only while it leads: it takes channels' commands, and acts on what they come to.
type leader struct {
	*member
	settings   *topology.Settings
	deadlines  deadlines
	expiring   bool // it has proposed an Expire that is yet to be applied
	lapsing    bool // and that is for the queue itself, which only a leader with a majority may delete
	retention  *sim.Timer
	progressed []replica.Session // whose channels have yet to be told
	grace      [MaxNodes + 1]*sim.Timer
	forwarder  *forwarder
	dying      []replica.DeadLetter // in the command being applied
}

func (m *member) lead() {
	l := &leader{member: m}
	l.deadlines = m.site.newDeadlines(l.expire, func() {
		l.lapsing = true
		l.expire()
	})
	l.retention = m.node.newTimer(l.expire).InBackground()
	m.leader = l
	cause := history.LeaderElected
	if m.raft.Term() == 1 {
		cause = history.Declared
	}
	m.site.noteQueue(history.QueueUp, cause)
	m.machine.Each(func(entry *queue.Entry, _ bool) { m.site.note(history.Restored, entry, history.LeaderElected) })
	l.reconfigure()
	for _, n := range m.node.cluster.nodes {
		l.meet(n.id, true)
	}
	if cause == history.LeaderElected {
		m.node.pass(trap.Elected, m.site.id, 0)
	}
}

// resign notes that the entries leave with the lead.
func (l *leader) resign(why history.Cause, flags history.Flags) {
	l.machine.Each(func(entry *queue.Entry, unacked bool) { l.site.noteOutage(entry, unacked, why, flags) })
	l.leader = nil
	l.deadlines.stop()
	l.retention.Stop()
	for _, timer := range l.grace {
		if timer != nil {
			timer.Stop()
		}
	}
	if l.forwarder != nil {
		l.forwarder.stop()
	}
}

func (l *leader) propose(command *replica.Command) {
	slot := l.raft.Propose()
	*slot = *command
	if slot.At = l.node.now(); command.Kind == replica.Publish {
		l.node.pass(trap.Appended, l.site.id, command.Entry.Business)
	}
}

func (l *leader) expire() {
	l.expiring = true
	l.propose(&replica.Command{Kind: replica.Expire})
}

// watchRetention has an idle stream's old segments dropped at the next of RabbitMQ's hourly looks.
func (l *leader) watchRetention(log *stream.Log) {
	if due := log.NextExpiry(); due < amqp.Forever && !l.retention.IsSet() && l.node.cluster.profile.TrimsIdleStreams {
		l.retention.Set(max(due, l.node.now()).Truncate(time.Hour) + time.Hour)
	}
}

func (l *leader) reconfigure() {
	if _, settings := l.site.declaration(); settings != l.settings {
		l.settings = settings
		l.propose(&replica.Command{Kind: replica.Configure, Settings: settings})
	}
}

// meet follows an election, or a node's coming or going. What was on its way to that node may be lost, so it
// is sent again; channels know what they have had.
func (l *leader) meet(id history.NodeID, elected bool) {
	n := l.node
	about := queue.Subscription{Channel: queue.Channel{Node: id, Life: uint16(n.life)}}
	if l.grace[id] == nil {
		l.grace[id] = n.newTimer(func() { l.propose(&replica.Command{Kind: replica.NodeDown, From: about}) })
	}
	if !n.reaches(id) {
		l.grace[id].SetAfter(n.cluster.profile.Quorum.UnreachableGrace)
		return
	}
	if l.grace[id].Stop(); id != n.id {
		about.Channel.Life = uint16(n.peers[id].reached)
	}
	l.propose(&replica.Command{Kind: replica.NodeUp, From: about})
	queueID, news := l.site.id, leadership{l.incarnation, l.raft.Term(), n.id}
	n.post(id, &letter{kind: groupErrand, errand: func(other *Node) { other.site(queueID).hearOf(news, elected) }})
	if q := l.machine.Queue; q != nil {
		q.Redeliver(func(c queue.Channel) bool { return c.Node == id })
	}
	for _, session := range l.machine.Sessions() {
		if session.Channel.Node == id {
			l.Progressed(&session)
		}
	}
	l.WantFlush()
}

// tell sends a letter to a channel. One that cannot be reached gets nothing, or it might skip what meet sends again.
func (l *leader) tell(letter *letter) {
	if to := letter.to.Channel.Node; l.node.reaches(to) {
		letter.queue, letter.version = l.site.id, version64(l.incarnation)
		l.node.post(to, letter)
	}
}

func (l *leader) flush() {
	for i := range l.progressed {
		session := &l.progressed[i]
		news := letter{kind: progressLetter, to: queue.Subscription{Channel: session.Channel}, ticket: session.Applied, serial: uint64(session.Result)}
		if news.entry.Seq = l.raft.Term(); session.Refused {
			news.verdict = refused
		}
		l.tell(&news)
	}
	l.progressed = l.progressed[:0]
	switch q := l.machine.Queue; {
	case l.expiring:
	case q != nil:
		l.deadlines.watch(q)
	default:
		l.watchRetention(l.machine.Stream)
	}
	if l.forwarder == nil && len(l.machine.Dead) > 0 {
		l.forwarder = newForwarder(l)
	}
	if l.forwarder != nil {
		l.forwarder.forward()
	}
}

// takeCommand puts a channel's command in the log, if it was meant for this term's leader.
func (s *site) takeCommand(l *letter) {
	command, m := &l.raft.Entries[0].Command, s.member
	switch {
	case m == nil:
	case m.leader != nil && (m.raft.Term() == l.raft.Term || command.Number == 0):
		m.leader.propose(command)
	case command.Number == 0 && s.leader.term > l.raft.Term:
		s.sendCommand(s.leader, command)
	case command.Number != 0:
		id, known, channel, term := s.id, s.leader, command.From.Channel.ID, l.raft.Term
		s.node.post(l.from, &letter{kind: groupErrand, errand: func(n *Node) { n.site(id).redirect(channel, term, known) }})
	}
	s.node.cluster.raftMessages.Put(l.raft)
}

// Progressed implements replica.Observer.
func (m *member) Progressed(session *replica.Session) {
	l := m.leader
	if l == nil {
		return
	}
	recent := l.progressed[max(0, len(l.progressed)-8):]
	if i := slices.IndexFunc(recent, func(s replica.Session) bool { return s.Channel == session.Channel }); i >= 0 {
		recent[i] = *session
	} else {
		l.progressed = append(l.progressed, *session)
	}
}

// Enqueued implements queue.Observer.
func (m *member) Enqueued(entry *queue.Entry) {
	if m.leader != nil {
		m.site.noteEnqueued(entry, m.applying.Dead)
	} else if m.salvaging {
		m.site.noteEnqueued(entry, false)
		m.site.note(history.Removed, entry, history.NodeLost).Flags = history.Outage
	}
}

// Delivered implements queue.Observer.
func (m *member) Delivered(entry *queue.Entry, to queue.Subscription, receipt queue.Receipt) {
	if m.leader != nil {
		m.leader.tell(&letter{kind: checkoutLetter, to: to, receipt: receipt, entry: *entry})
	}
}

// Requeued implements queue.Observer.
func (m *member) Requeued(entry *queue.Entry, cause history.Cause) {
	if m.leader != nil {
		m.site.noteRequeued(entry, cause)
	}
}

// Removed implements queue.Observer.
func (m *member) Removed(entry *queue.Entry, cause history.Cause) {
	if l := m.leader; l != nil && m.site.noteRemoved(entry, cause, l.settings) && !m.machine.Queue.Rules().AtLeastOnce {
		l.dying = append(l.dying, replica.DeadLetter{Entry: *entry, Cause: cause})
	}
}

func (l *leader) applied(command *replica.Command) {
	if command.Kind == replica.Expire {
		if l.lapsing && l.machine.Queue.ExpiresAt() <= l.node.now() {
			l.site.deleteAsExpired() // and it stays expiring, so that this is asked once
		} else {
			l.expiring, l.lapsing = false, false
		}
	}
	// To RabbitMQ a run of settlements is one command, unless they may go to the back.
	if len(l.dying) > 0 && (!command.More || l.settings.DeliveryLimit == queue.Unlimited) {
		l.bury()
	}
}

// bury sends off the dead letters of a command, in the order in which RabbitMQ's effects come out.
func (l *leader) bury() {
	if l.settings.Quorum.DropsNewestFirst {
		for _, each := range slices.Backward(l.dying) {
			if each.Cause == history.Overflow {
				l.site.deadLetter(&each.Entry, each.Cause)
			}
		}
		l.dying = slices.DeleteFunc(l.dying, func(d replica.DeadLetter) bool { return d.Cause == history.Overflow })
	}
	for i := range l.dying {
		l.site.deadLetter(&l.dying[i].Entry, l.dying[i].Cause)
	}
	l.dying = l.dying[:0]
}
