package broker

import (
	"cmp"
	"math"
	"slices"

	"github.com/warren/warren/model/amqp"
	"github.com/warren/warren/model/queue"
	"github.com/warren/warren/model/replica"
)

type settlement struct {
	tag     uint64
	outcome queue.Outcome
}

func (ch *channel) outcomeOf(frame *amqp.Frame) queue.Outcome {
	switch {
	case frame.Method == amqp.BasicAck:
		return queue.Ack
	case !frame.Flags.Has(amqp.Requeue):
		return queue.Reject
	case frame.Method == amqp.BasicReject && ch.node.cluster.profile.Quorum.NackIsFree:
		return queue.Fail
	}
	return queue.Requeue
}

func (ch *channel) acknowledge(frame *amqp.Frame) *amqp.Error {
	outcome, multiple := ch.outcomeOf(frame), frame.Flags.Has(amqp.Multiple)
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
		return ch.settle(ch.settlements)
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
	err := ch.settle(ch.settlements)
	if err == nil && ch.request == amqp.BasicRecover {
		ch.sendOK()
	}
	return err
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

// settle passes on each run of settlements with one outcome.
func (ch *channel) settle(settlements []settlement) *amqp.Error {
	for len(settlements) > 0 {
		length := 1
		for length < len(settlements) && settlements[length].outcome == settlements[0].outcome {
			length++
		}
		if err := ch.settleAlike(settlements[:length]); err != nil {
			return err
		}
		settlements = settlements[length:]
	}
	ch.watchAcks()
	ch.resumeQueues()
	return nil
}

// settleAlike goes by consumer, as RabbitMQ does: first each basic.get, then the consumers by name, and each by priority.
// A queue may deliver between any two, which shows in the order of what is requeued.
func (ch *channel) settleAlike(run []settlement) *amqp.Error {
	if len(run) > 1 {
		slices.SortFunc(run, func(a, b settlement) int {
			x, y := ch.deliveries.find(a.tag), ch.deliveries.find(b.tag)
			byPriority := cmp.Compare(y.priority, x.priority)
			if x.by == nil {
				byPriority = 0 // each basic.get is a consumer of its own
			}
			return cmp.Or(compareConsumers(x, y), byPriority, cmp.Compare(a.tag, b.tag))
		})
	}
	for i, each := range run {
		d := *ch.deliveries.find(each.tag)
		ch.deliveries.remove(each.tag)
		if d.by != nil && ch.limiter.Unacked > 0 {
			ch.limiter.Unacked--
		}
		if d.by != nil && d.by.reader != nil {
			if err := d.by.reader.settled(each.outcome); err != nil {
				return err
			}
		} else if !d.timedOut {
			ch.tellQueue(&d, each.outcome, d.by != nil && i+1 < len(run) && compareConsumers(&d, ch.deliveries.find(run[i+1].tag)) == 0)
		}
	}
	return nil
}

func compareConsumers(a, b *delivery) int {
	name := func(d *delivery) string {
		if d.by == nil {
			return ""
		}
		return d.by.Name
	}
	return cmp.Or(cmp.Compare(a.queue, b.queue), cmp.Compare(name(a), name(b)))
}

// tellQueue tells whichever master a queue now has. After a promotion an old tag still settles its
// message, if the new master has delivered that to this channel again.
func (ch *channel) tellQueue(d *delivery, outcome queue.Outcome, more bool) {
	switch s := ch.node.sites[d.queue]; s.record.state {
	case live:
		ch.node.post(s.record.master.node, &letter{
			kind: settleLetter, queue: d.queue, to: queue.Subscription{Channel: ch.address},
			receipt: d.receipt, outcome: outcome, more: more,
		})
	case replicated:
		if session := s.sessions[ch.address.ID]; session != nil {
			session.submit(&replica.Command{Kind: replica.Settle, Receipt: d.receipt, Outcome: outcome, More: more}, 0)
		}
	}
}
