package app

import (
	"github.com/warren/warren/model/amqp"
	"github.com/warren/warren/model/trap"
	"github.com/warren/warren/sim"
	"github.com/warren/warren/sim/deque"
	"github.com/warren/warren/sim/history"
)

// ConfirmMode is what a publisher waits for before it takes a publish to have worked.
type ConfirmMode string

// The modes.
const (
	NoConfirms    ConfirmMode = "none"
	ConfirmEach   ConfirmMode = "each"
	ConfirmAsync  ConfirmMode = "async"
	Transactional ConfirmMode = "tx"
)

// Choices lists the values.
func (ConfirmMode) Choices() []ConfirmMode {
	return []ConfirmMode{NoConfirms, ConfirmEach, ConfirmAsync, Transactional}
}

// outgoing is something to publish.
type outgoing struct {
	amqp.Message
	size   int32
	tries  uint32        // how often it has been published
	why    history.Cause // it is published again
	repeat bool          // its caller has submitted it before
	waiter waiter
}

// sender publishes on a link, and matches the broker's answers to what it sent.
type sender struct {
	link     *link
	owner    senderOwner
	mode     ConfirmMode
	patience sim.Time // zero for no end to it

	unconfirmed deque.Deque[unconfirmed] // the first is never answered
	dropped     uint64                   // the number of the publish before the first
	returned    map[history.MessageID]bool
	timeout     *sim.Timer

	round  int  // publishes since it last waited for all its answers
	closed bool // it is waiting for those now
}

type senderOwner interface {
	// answered says what became of a publish: NoCause if it was confirmed. It must not publish.
	answered(out *outgoing, why history.Cause)
	// carryOn follows a frame's answers.
	carryOn()
}

type unconfirmed struct {
	outgoing
	sentAt   sim.Time
	answered bool
}

func newSender(l *link, owner senderOwner, mode ConfirmMode, patience sim.Time) *sender {
	s := &sender{link: l, owner: owner, mode: mode, patience: patience}
	s.timeout = l.client.process.NewTimer(s.checkTimeout)
	return s
}

func (s *sender) setUp() []amqp.Frame {
	switch s.mode {
	case NoConfirms:
		return nil
	case Transactional:
		return []amqp.Frame{{Method: amqp.TxSelect}}
	}
	return []amqp.Frame{{Method: amqp.ConfirmSelect}}
}

// send publishes. Under NoConfirms no answer follows.
func (s *sender) send(out *outgoing, mandatory bool) {
	s.link.send(&amqp.Frame{Method: amqp.BasicPublish, Flags: amqp.Mandatory.When(mandatory), Message: out.Message}, int(out.size))
	if out.tries++; s.mode == NoConfirms {
		return
	}
	kept := s.unconfirmed.Grow()
	kept.outgoing, kept.sentAt, kept.answered = *out, s.link.client.env.now(), false
	if s.mode != ConfirmAsync {
		s.round++
	}
	if s.patience > 0 && !s.timeout.IsSet() {
		s.timeout.SetAfter(s.patience)
	}
}

// closeRound commits, or waits for every confirm.
func (s *sender) closeRound() {
	if s.round, s.closed = 0, s.unconfirmed.Len() > 0; s.mode == Transactional {
		s.link.send(&amqp.Frame{Method: amqp.TxCommit}, amqp.MethodSize)
	}
}

func (s *sender) checkTimeout() {
	if deadline := s.unconfirmed.Front().sentAt + s.patience; deadline > s.link.client.env.now() {
		s.timeout.Set(deadline)
	} else {
		s.link.hangUp()
	}
}

// receive takes a return, an ack, a nack or a commit-ok.
func (s *sender) receive(frame *amqp.Frame) {
	first, last := 0, int(frame.Tag-s.dropped-1)
	switch {
	case frame.Method == amqp.BasicReturn:
		s.noteReturn(frame.Message.Business)
		return
	case frame.Method == amqp.OK:
		last = s.unconfirmed.Len() - 1
	case !frame.Flags.Has(amqp.Multiple):
		first = last
	}
	if frame.Method != amqp.BasicNack && !s.confirmArrives(first, last) {
		return
	}
	for i := first; i <= last; i++ {
		if each := s.unconfirmed.At(i); !each.answered {
			each.answered = true
			s.answer(&each.outgoing, frame.Method == amqp.BasicNack)
		}
	}
	for ; s.unconfirmed.Len() > 0 && s.unconfirmed.Front().answered; s.unconfirmed.DropFront() {
		s.dropped++
	}
	if s.unconfirmed.Len() == 0 {
		s.closed = false
		s.timeout.Stop()
	}
	s.owner.carryOn()
}

func (s *sender) confirmArrives(first, last int) bool {
	c := s.link.client
	for i := first; i <= last && c.env.Traps.Armed; i++ {
		if each := s.unconfirmed.At(i); !each.answered && !c.pass(trap.ConfirmInFlight, each.Business) {
			return false
		}
	}
	return true
}

// noteReturn comes too late for a publisher with no confirms, which has already moved on.
func (s *sender) noteReturn(id history.MessageID) {
	if s.mode == NoConfirms {
		return
	}
	if s.returned == nil {
		s.returned = map[history.MessageID]bool{}
	}
	s.returned[id] = true
}

func (s *sender) answer(out *outgoing, nacked bool) {
	switch {
	case len(s.returned) > 0 && s.returned[out.Business]:
		delete(s.returned, out.Business)
		s.owner.answered(out, history.Returned)
	case nacked:
		s.owner.answered(out, history.Nacked)
	default:
		s.link.client.note(history.Confirmed, out.Business).Node = s.link.node
		s.owner.answered(out, history.NoCause)
	}
}

func (s *sender) pending() []outgoing {
	var all []outgoing
	for each := range s.unconfirmed.All() {
		if !each.answered {
			all = append(all, each.outgoing)
		}
	}
	return all
}

// abandon tells the owner that no answer will come, as the channel is gone.
func (s *sender) abandon() {
	pending := s.pending()
	s.forget()
	for i := range pending {
		s.owner.answered(&pending[i], history.ConnectionLost)
	}
}

func (s *sender) forget() {
	s.unconfirmed.Truncate(0)
	s.dropped, s.returned, s.round, s.closed = 0, nil, 0, false
	s.timeout.Stop()
}
