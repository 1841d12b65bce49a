package broker

import (
	"slices"

	"github.com/warren/warren/model/amqp"
)

// transaction is what a channel holds back until tx.commit.
type transaction struct {
	publishes   []heldPublish
	settlements []settlement
	committing  bool
	refused     bool
}

type heldPublish struct {
	message amqp.Message
	flags   amqp.Flags
	route   route
	masters []uint32 // of its queues, when it was routed
}

func (ch *channel) hold(frame *amqp.Frame, r route) {
	if !ch.node.cluster.profile.RepliesAreRouted {
		ch.sendReplies(frame.Message, &r)
		r.replies = nil
	}
	held := heldPublish{message: frame.Message, flags: frame.Flags, route: r}
	if ch.node.cluster.profile.CommitsToOldQueues {
		for _, id := range r.queues {
			held.masters = append(held.masters, ch.node.site(id).record.master.id)
		}
	}
	ch.transaction.publishes = append(ch.transaction.publishes, held)
}

// hearsOfRefusals is false in a transaction: RabbitMQ commits one though a full quorum queue has dropped its message.
func (ch *channel) hearsOfRefusals() bool { return ch.transaction == nil }

// dropStaleQueues takes the queues that have been replaced out of a publish's route.
func (ch *channel) dropStaleQueues(p *heldPublish) *amqp.Error {
	for i, master := range slices.Backward(p.masters) {
		switch r := &ch.node.site(p.route.queues[i]).record; {
		case r.state == nonexistent:
			return amqp.Errorf(amqp.ResourceError, "failed to deliver message: its queue is gone")
		case r.state == live && r.master.id != master:
			ch.transaction.refused, p.flags = true, 0
			p.route.queues = slices.Concat(p.route.queues[:i], p.route.queues[i+1:])
		}
	}
	return nil
}

func (ch *channel) transact(method amqp.Method) *amqp.Error {
	tx := ch.transaction
	switch {
	case method == amqp.TxSelect && ch.confirms:
		return amqp.Errorf(amqp.PreconditionFailed, "cannot switch from confirm to tx mode")
	case method == amqp.TxSelect:
		if tx == nil {
			ch.transaction = &transaction{}
		}
	case tx == nil:
		return amqp.Errorf(amqp.PreconditionFailed, "channel is not transactional")
	case method == amqp.TxCommit:
		return ch.commit()
	default:
		for _, s := range tx.settlements {
			ch.deliveries.find(s.tag).settling = false
		}
		tx.publishes, tx.settlements = nil, nil
		ch.watchAcks()
	}
	ch.sendOK()
	return nil
}

func (ch *channel) commit() *amqp.Error {
	tx := ch.transaction
	var overtaking, rest []settlement // Raft gives publishes a lower priority
	for _, s := range tx.settlements {
		if ch.node.sites[ch.deliveries.find(s.tag).queue].record.state == replicated {
			overtaking = append(overtaking, s)
		} else {
			rest = append(rest, s)
		}
	}
	if err := ch.settle(overtaking); err != nil {
		return err
	}
	for i := range tx.publishes {
		p := &tx.publishes[i]
		if err := ch.dropStaleQueues(p); err != nil {
			return err
		}
		ch.dispatch(p.message, p.flags, &p.route)
	}
	if err := ch.settle(rest); err != nil {
		return err
	}
	tx.publishes, tx.settlements = tx.publishes[:0], tx.settlements[:0]
	ch.busy, tx.committing = true, true
	ch.finishCommit()
	return nil
}

// finishCommit answers tx.commit once every queue has. A transaction is not atomic: some may have said no.
func (ch *channel) finishCommit() {
	tx := ch.transaction
	if !tx.committing || ch.unconfirmed.len() > 0 {
		return
	}
	var err *amqp.Error
	if tx.refused {
		err = amqp.Errorf(amqp.PreconditionFailed, "partial tx completion")
	}
	tx.committing, tx.refused = false, false
	ch.finish(&amqp.Frame{Method: amqp.OK}, err)
}
