package broker

import (
	"maps"
	"slices"

	"github.com/warren/warren/model/amqp"
	"github.com/warren/warren/model/queue"
	"github.com/warren/warren/model/replica"
	"github.com/warren/warren/model/stream"
	"github.com/warren/warren/sim/deque"
	"github.com/warren/warren/sim/history"
)

// flowLimit is how many commands may be unanswered before a channel stops taking publishes: RabbitMQ's soft limit
// of 32, and the 400 that the connection has credit for.
const flowLimit = 432

// session is a channel's dealings with a group. It numbers its commands and keeps each until it is applied,
// so that a new leader can be sent them again. It outlives the channel until the group knows that to be closed.
type session struct {
	site    *site
	channel *channel
	target  leadership
	adrift  bool // its target has said that it does not lead

	pending    deque.Deque[pendingCommand]
	numbered   uint64
	held       []pendingCommand // behind a Register
	registered bool
	refused    bool
	heardTerm  uint64
	stalls     bool // its channel waits for pending to shrink

	lastDelivery uint32
	delivered    bool
}

type pendingCommand struct {
	replica.Command
	ticket uint64
	then   func(result int)
}

func (ch *channel) session(s *site) *session {
	found := s.sessions[ch.address.ID]
	if found == nil {
		if s.sessions == nil {
			s.sessions = map[uint32]*session{}
		}
		found = &session{site: s, channel: ch, target: s.leader}
		s.sessions[ch.address.ID] = found
		ch.visit(s.id)
	}
	return found
}

func (s *site) eachSession(visit func(*session)) {
	for _, id := range slices.Sorted(maps.Keys(s.sessions)) {
		if found := s.sessions[id]; found != nil {
			visit(found)
		}
	}
}

// streamForm is the last content that a stream was offered, and what it made of that.
type streamForm struct {
	offered, stored amqp.ContentID
	stamp           uint32
}

// offerToGroup sends a publish through its channel's session or, if it has no channel, just the once.
func (s *site) offerToGroup(l *letter, content *amqp.Content) {
	n := s.node
	_, settings := s.declaration()
	if settings.Quorum == nil {
		if form := &s.streamForm; form.offered != l.entry.Content || form.stamp != n.stamp {
			*form = streamForm{l.entry.Content, n.cluster.contents.Add(stream.AsStored(content, n.cluster.profile)), n.stamp}
		}
		l.entry.Content = s.streamForm.stored
	} else if content.Priority == 0 && content.Present&amqp.HasPriority == 0 {
		l.entry.Priority = queue.UsualPriority
	}
	if settings.Quorum != nil && settings.Quorum.LimitSpansQueues {
		l.entry.Returns = content.Failures
	}
	command := replica.Command{Kind: replica.Publish, Dead: l.dead, Entry: l.entry}
	session := s.sessions[l.to.Channel.ID]
	switch {
	case session == nil && settings.Quorum == nil && n.cluster.profile.StreamsDropDeadLetters:
		cause := history.DelayedLost
		if l.dead {
			cause = history.DeadLetterLost
		}
		s.note(history.Refused, &l.entry, cause)
	case session == nil && s.heardIn != n.life:
		s.unsent = append(s.unsent, command)
	case session == nil:
		s.sendCommand(s.leader, &command)
	case session.refused:
		s.note(history.Refused, &l.entry, history.Overflow)
	default:
		if !session.registered && settings.Overflow == queue.RejectPublish {
			session.submit(&replica.Command{Kind: replica.Register}, 0)
			session.registered, session.held = true, []pendingCommand{}
		}
		session.submit(&command, l.ticket)
		session.stallIfBehind()
	}
}

func (s *site) sendCommand(to leadership, command *replica.Command) {
	message := s.node.cluster.raftMessages.Get()
	message.Term, message.Entries = to.term, slices.Grow(message.Entries, 1)[:1]
	message.Entries[0].Command = *command
	s.node.postRaft(to.node, &letter{kind: commandLetter, queue: s.id, version: version64(s.record.term), raft: message})
}

func (s *session) submit(command *replica.Command, ticket uint64) {
	s.enqueue(&pendingCommand{Command: *command, ticket: ticket})
}

func (s *session) enqueue(next *pendingCommand) {
	if s.held != nil {
		s.held = append(s.held, *next)
		return
	}
	s.numbered++
	next.Number, next.From.Channel = s.numbered, s.channel.address
	*s.pending.Grow() = *next
	s.site.sendCommand(s.target, &next.Command)
}

func (s *session) stallIfBehind() {
	if ch := s.channel; s.pending.Len()+len(s.held) >= flowLimit && !s.stalls && ch.transaction == nil && ch.connection != nil {
		s.stalls, ch.busy = true, true
		ch.stalledBy++
	}
}

func (s *session) unstall() {
	if ch := s.channel; s.stalls {
		if s.stalls, ch.stalledBy = false, ch.stalledBy-1; ch.stalledBy == 0 {
			ch.carryOn()
		}
	}
}

func (s *session) close(why history.Cause) {
	s.submit(&replica.Command{Kind: replica.Close, Why: why}, 0)
}

func (s *session) open(l *letter) {
	if l.kind == progressLetter {
		s.progress(l)
	} else {
		s.checkOut(l)
	}
}

// progress takes a leader's word of how far it has applied this session's commands.
func (s *session) progress(l *letter) {
	if term := l.entry.Seq; term >= s.heardTerm { // a deposed leader can still be heard from
		s.heardTerm, s.refused = term, l.verdict == refused
	}
	for s.pending.Len() > 0 && s.pending.Front().Number <= l.ticket {
		switch done := s.pending.Pop(); {
		case done.Kind == replica.Register:
			s.releaseHeld()
		case done.Kind == replica.Close:
			delete(s.site.sessions, s.channel.address.ID)
		case done.then != nil:
			done.then(int(l.serial))
		default:
			s.confirm(&done, accepted)
		}
	}
	if s.pending.Len()+len(s.held) < flowLimit/2 {
		s.unstall()
	}
}

func (s *session) releaseHeld() {
	held := s.held
	s.held = nil
	for i := range held {
		if next := &held[i]; next.Kind == replica.Publish && s.refused {
			s.site.note(history.Refused, &next.Entry, history.Overflow)
			if s.channel.hearsOfRefusals() {
				s.confirm(next, refused)
			} else {
				s.confirm(next, accepted)
			}
		} else {
			s.enqueue(next)
		}
	}
}

func (s *session) confirm(publish *pendingCommand, v verdict) {
	if ch := s.channel; publish.ticket != 0 && !ch.closed {
		ch.confirmed(publish.ticket, ch.node.id, v)
	}
}

// checkOut passes on a delivery, unless it is one that a leader has sent before.
func (s *session) checkOut(l *letter) {
	ch := s.channel
	if ch.closed || s.delivered && int32(l.receipt.Number-s.lastDelivery) <= 0 {
		return
	}
	s.delivered, s.lastDelivery = true, l.receipt.Number
	if c := ch.call; c != nil && c.consumer == l.to.Tag && l.to.Tag != 0 {
		ch.answerCall(c, result{})
	}
	if l.to.Tag != 0 && ch.subscription(l.to.Tag) == nil { // cancelled by a timeout
		ch.tellQueue(&delivery{queue: l.queue, receipt: l.receipt}, queue.TimeOut, false)
		return
	}
	ch.deliver(l)
}

// hearOf takes a leader's word that it leads: at its election, or when it can reach this node again.
// Before 4.2 the second does not get to a channel that still counts on a deposed leader on its own node.
func (s *site) hearOf(news leadership, elected bool) {
	if s.leader.follows(news) {
		return
	}
	s.leader, s.heardIn = news, s.node.life
	for i := range s.unsent {
		s.sendCommand(news, &s.unsent[i])
	}
	s.unsent = nil
	informed := elected || s.node.cluster.profile.Quorum.FindsMissedLeader
	s.eachSession(func(session *session) {
		ch := session.channel
		if informed || session.adrift || session.target.node != s.node.id || ch.call != nil || ch.closed || ch.connection == nil {
			session.retarget(news)
		}
	})
}

// redirect takes a member's word that it does not lead in the term that a channel thought.
func (s *site) redirect(channel uint32, term uint64, known leadership) {
	if known.follows(s.leader) {
		s.leader = known
	}
	if session := s.sessions[channel]; session != nil && session.target.term == term {
		if session.adrift = true; s.leader.follows(session.target) {
			session.retarget(s.leader)
		}
	}
}

// retarget sends a leader all that is pending. A closed channel is not there to, so only its closing is left.
func (s *session) retarget(to leadership) {
	s.target, s.adrift = to, false
	if s.channel.closed {
		s.pending.Truncate(0)
		s.held = nil
		s.close(history.ConsumerLost)
		return
	}
	for next := range s.pending.All() {
		s.site.sendCommand(to, &next.Command)
	}
}

// endSessions answers what is pending for a group that is gone: with an ack, as RabbitMQ does, if it was deleted.
func (s *site) endSessions() {
	v := refused
	if s.record.state == nonexistent {
		v = accepted
	}
	s.eachSession(func(session *session) {
		delete(s.sessions, session.channel.address.ID)
		for next := range session.pending.All() {
			session.confirm(next, v)
		}
		for i := range session.held {
			session.confirm(&session.held[i], v)
		}
		session.unstall()
	})
}
