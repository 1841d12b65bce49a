package app

import (
	"github.com/warren/warren/model/amqp"
	"github.com/warren/warren/sim"
	"github.com/warren/warren/sim/deque"
	"github.com/warren/warren/sim/history"
)

// awaiting is the publishes on a producer's channel that the broker has yet to answer.
type awaiting struct {
	unconfirmed deque.Deque[unconfirmed] // the first is never answered
	answered    uint64                   // the number of the publish before the first
	returned    map[history.MessageID]bool
	timeout     *sim.Timer
}

type unconfirmed struct {
	id     history.MessageID // zero once answered
	sentAt sim.Time
}

func (p *producer) await(id history.MessageID) {
	p.unconfirmed.Push(unconfirmed{id, p.env.now()})
	if p.config.ConfirmTimeout > 0 && !p.timeout.IsSet() {
		p.timeout.SetAfter(p.config.ConfirmTimeout)
	}
}

func (p *producer) checkTimeout() {
	if deadline := p.unconfirmed.Front().sentAt + p.config.ConfirmTimeout; deadline > p.env.now() {
		p.timeout.Set(deadline)
	} else {
		p.hangUp()
	}
}

func (p *producer) receive(frame *amqp.Frame) {
	if frame.Method == amqp.BasicReturn {
		p.noteReturn(frame.Message.Business)
		return
	}
	last := 0 // a commit-ok answers the only publish there is
	if frame.Method != amqp.OK {
		last = int(frame.Tag - p.answered - 1)
	}
	first := last
	if frame.Flags.Has(amqp.Multiple) {
		first = 0
	}
	if frame.Method != amqp.BasicNack && !p.confirmArrives(first, last) {
		return
	}
	for i := first; i <= last; i++ {
		if id := &p.unconfirmed.At(i).id; *id != 0 {
			p.answer(*id, frame.Method == amqp.BasicNack)
			*id = 0
		}
	}
	for ; p.unconfirmed.Len() > 0 && p.unconfirmed.Front().id == 0; p.unconfirmed.DropFront() {
		p.answered++
	}
	if p.unconfirmed.Len() == 0 {
		p.timeout.Stop()
	}
	p.pump()
}

func (p *producer) confirmArrives(first, last int) bool {
	for i := first; i <= last && len(p.traps) > 0; i++ {
		if id := p.unconfirmed.At(i).id; id != 0 && !p.pass(ConfirmInFlight, id) {
			return false
		}
	}
	return true
}

// noteReturn comes too late for a producer with no confirms, which has already told its caller.
func (p *producer) noteReturn(id history.MessageID) {
	if p.config.Confirm == NoConfirms {
		return
	}
	if p.returned == nil {
		p.returned = map[history.MessageID]bool{}
	}
	p.returned[id] = true
}

func (p *producer) answer(id history.MessageID, nacked bool) {
	switch {
	case len(p.returned) > 0 && p.returned[id]:
		delete(p.returned, id)
		p.fail(id, history.Returned)
	case nacked:
		p.unpublished(id, history.Nacked)
	default:
		p.note(history.Confirmed, id).Node = p.node
		p.published(id)
	}
}

func (a *awaiting) unconfirmedIDs() []history.MessageID {
	var ids []history.MessageID
	for each := range a.unconfirmed.All() {
		if each.id != 0 {
			ids = append(ids, each.id)
		}
	}
	return ids
}

func (a *awaiting) forgetConfirms() {
	a.unconfirmed.Truncate(0)
	a.answered, a.returned = 0, nil
	a.timeout.Stop()
}
