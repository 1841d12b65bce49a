package broker

import (
	"math"

	"github.com/warren/warren/model/amqp"
	"github.com/warren/warren/model/queue"
	"github.com/warren/warren/sim/history"
)

// delivery is what a channel remembers under a delivery tag.
type delivery struct {
	receipt  queue.Receipt
	queue    history.QueueID
	settling bool // in a transaction that has yet to commit
}

type settlement struct {
	tag     uint64
	outcome queue.Outcome
}

func (ch *channel) acknowledge(frame *amqp.Frame) *amqp.Error {
	outcome := queue.Ack
	if frame.Method != amqp.BasicAck {
		outcome = queue.Reject
		if frame.Flags.Has(amqp.Requeue) {
			outcome = queue.Requeue
		}
	}
	multiple := frame.Flags.Has(amqp.Multiple)
	switch d := ch.deliveries.find(frame.Tag); {
	case multiple && frame.Tag == 0:
		ch.collect(math.MaxUint64, outcome)
	case d == nil || d.settling:
		return amqp.Errorf(amqp.PreconditionFailed, "unknown delivery tag %d", frame.Tag)
	case multiple:
		ch.collect(frame.Tag, outcome)
	default:
		ch.settlements = append(ch.settlements[:0], settlement{frame.Tag, outcome})
	}
	if ch.transaction == nil {
		ch.settle(ch.settlements)
		return nil
	}
	for _, s := range ch.settlements {
		ch.deliveries.find(s.tag).settling = true
	}
	ch.transaction.settlements = append(ch.transaction.settlements, ch.settlements...)
	return nil
}

func (ch *channel) recover(flags amqp.Flags) *amqp.Error {
	if !flags.Has(amqp.Requeue) {
		return amqp.Errorf(amqp.NotImplemented, "requeue=false")
	}
	ch.collect(math.MaxUint64, queue.Requeue)
	ch.settle(ch.settlements)
	ch.sendOK()
	return nil
}

func (ch *channel) collect(upTo uint64, outcome queue.Outcome) {
	ch.settlements = ch.settlements[:0]
	for tag, d := range ch.deliveries.all() {
		if tag > upTo {
			return
		}
		if !d.settling {
			ch.settlements = append(ch.settlements, settlement{tag, outcome})
		}
	}
}

// settle tells whichever master each queue now has. After a promotion an old tag still settles its
// message, if the new master has delivered that to this channel again.
func (ch *channel) settle(settlements []settlement) {
	for i, each := range settlements {
		d := *ch.deliveries.find(each.tag)
		ch.deliveries.remove(each.tag)
		r := &ch.node.sites[d.queue].record
		if r.state != live {
			continue
		}
		more := i+1 < len(settlements) && ch.deliveries.find(settlements[i+1].tag).queue == d.queue
		ch.node.post(r.master.node, &letter{
			kind: settleLetter, queue: d.queue, to: queue.Subscription{Channel: ch.address},
			receipt: d.receipt, outcome: each.outcome, more: more,
		})
	}
}
