package queue_test

import (
	"cmp"
	"fmt"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/warren/warren/model/amqp"
	"github.com/warren/warren/model/queue"
	"github.com/warren/warren/sim/history"
)

// journal is an Observer that writes down what it is told.
type journal struct {
	notes    []note
	receipts []heldReceipt // every one ever given, stale or not
}

type note struct {
	what  string
	entry queue.Entry
	to    queue.Subscription
	cause history.Cause
}

type heldReceipt struct {
	queue.Receipt
	channel queue.Channel
}

func (j *journal) Enqueued(e *queue.Entry) {
	j.notes = append(j.notes, note{what: "enqueued", entry: *e})
}

func (j *journal) Delivered(e *queue.Entry, to queue.Subscription, receipt queue.Receipt) {
	j.notes = append(j.notes, note{what: "delivered", entry: *e, to: to})
	if !to.NoAck {
		// A channel forgets a receipt once it has settled it or closed, and only then can it get the entry again.
		j.receipts = slices.DeleteFunc(j.receipts, func(old heldReceipt) bool { return old.Seq == e.Seq && old.channel == to.Channel })
		j.receipts = append(j.receipts, heldReceipt{receipt, to.Channel})
	}
}

func (j *journal) Requeued(e *queue.Entry, cause history.Cause) {
	j.notes = append(j.notes, note{what: "requeued", entry: *e, cause: cause})
}

func (j *journal) Removed(e *queue.Entry, cause history.Cause) {
	j.notes = append(j.notes, note{what: "removed", entry: *e, cause: cause})
}

func pick[T any](t *rapid.T, label string, choices ...T) T {
	return rapid.SampledFrom(choices).Draw(t, label)
}

func withAnyLimits(t *rapid.T, rules queue.Rules) queue.Rules {
	rules.TTL = pick(t, "ttl", amqp.Forever, amqp.Forever, 20, 0)
	rules.MaxLength = pick(t, "max length", queue.Unlimited, queue.Unlimited, 5, 1, 0)
	rules.MaxBytes = pick(t, "max bytes", queue.Unlimited, queue.Unlimited, 12)
	rules.Overflow = pick(t, "overflow", queue.DropHead, queue.RejectPublish, queue.RejectPublishDLX)
	return rules
}

func anyChannel(t *rapid.T) queue.Channel {
	return queue.Channel{ID: pick[uint32](t, "channel", 1, 2, 3)}
}

// twins are a queue and its naive model, given the same commands.
type twins struct {
	real    *queue.Queue
	seen    journal
	model   naive
	now     time.Duration
	lastTag queue.Tag
}

func (w *twins) Publish(t *rapid.T) {
	for range pick(t, "burst", 1, 3, 8) {
		entry := queue.Entry{
			Deadline: pick(t, "expiration", amqp.Forever, amqp.Forever, amqp.Forever, 30, 5, 0),
			Size:     pick[uint32](t, "size", 1, 0, 5), Priority: pick[uint8](t, "priority", 0, 1, 2, 9),
		}
		if want := w.model.publish(w.now, entry); w.real.Publish(w.now, &entry) != want {
			t.Fatalf("Publish should have returned %v", want)
		}
	}
}

func (w *twins) Consume(t *rapid.T) {
	w.lastTag++
	to := queue.Subscription{Channel: anyChannel(t), Tag: w.lastTag, NoAck: pick(t, "no ack", false, false, false, true)}
	c := &naiveConsumer{to, pick(t, "prefetch", 1, 2, 4, 0)}
	w.real.Consume(w.now, queue.Consumer{Subscription: to, Name: fmt.Sprint(to.Tag), Prefetch: c.prefetch})
	w.model.consumers, w.model.turns = append(w.model.consumers, c), append(w.model.turns, c)
	w.model.advance(w.now)
}

func (w *twins) Cancel(t *rapid.T) {
	c := pick(t, "consumer", append(slices.Clone(w.model.consumers), &naiveConsumer{})...)
	w.real.Cancel(w.now, c.Channel, c.Tag)
	w.model.cancel(func(other *naiveConsumer) bool { return other == c })
	w.model.advance(w.now)
}

func (w *twins) Get(t *rapid.T) {
	to := queue.Subscription{Channel: anyChannel(t), NoAck: rapid.Bool().Draw(t, "no ack")}
	if want := w.model.get(w.now, to); w.real.Get(w.now, to, 1) != want {
		t.Fatalf("Get should have returned %v", want)
	}
}

func (w *twins) Settle(t *rapid.T) {
	causes := []history.Cause{queue.Ack: history.Acked, queue.Requeue: history.RequeuedAfterError, queue.Reject: history.Rejected}
	recent := w.seen.receipts[max(0, len(w.seen.receipts)-8):]
	for range min(len(recent), pick(t, "run", 1, 4)) {
		r, outcome := pick(t, "receipt", recent...), pick(t, "outcome", queue.Requeue, queue.Ack, queue.Reject)
		w.real.Settle(r.channel, r.Receipt, outcome)
		w.model.settle(func(d naiveDelivery) bool { return d.entry.Seq == r.Seq && d.channel == r.channel }, causes[outcome])
	}
	w.advance()
}

func (w *twins) Release(t *rapid.T) {
	gone := anyChannel(t)
	w.real.Release(w.now, func(c queue.Channel) bool { return c == gone }, history.ConsumerLost)
	onChannel := func(c *naiveConsumer) bool { return c.Channel == gone }
	if slices.ContainsFunc(w.model.consumers, onChannel) {
		w.model.timer = nil
	}
	w.model.cancel(onChannel)
	w.model.settle(func(d naiveDelivery) bool { return d.channel == gone }, history.ConsumerLost)
	w.model.advance(w.now)
}

func (w *twins) Wait(t *rapid.T) {
	w.now += pick[time.Duration](t, "wait", 1, 5, 20)
	w.advance()
}

// Upheaval is the rare commands, which would otherwise keep the queue from ever growing.
func (w *twins) Upheaval(t *rapid.T) {
	switch m := &w.model; pick(t, "upheaval", "policy", "promotion", "purge") {
	case "policy":
		m.rules, m.timer = withAnyLimits(t, m.rules), nil
		w.real.SetRules(w.now, m.rules)
		m.advance(w.now)
	case "promotion":
		w.real = queue.New(0, m.rules, &w.seen, w.real.NextSeq(), w.real.Entries())
		inherited := m.entries()
		*m = naive{rules: m.rules, nextSeq: m.nextSeq}
		for _, entry := range inherited {
			m.insert(entry)
		}
		w.advance()
	case "purge":
		if got := w.real.Purge(); got != len(m.ready) {
			t.Fatalf("purged %d of %d", got, len(m.ready))
		}
		for len(m.ready) > 0 {
			m.Removed(m.pop(), history.Purged)
		}
	}
}

func (w *twins) advance() {
	w.real.Advance(w.now)
	w.model.advance(w.now)
}

func (w *twins) Check(t *rapid.T) {
	q, m := w.real, &w.model
	if !slices.Equal(w.seen.notes, m.notes) {
		t.Fatalf("the observer was told\n%+v, want\n%+v", w.seen.notes, m.notes)
	}
	w.seen.notes, m.notes = nil, nil
	if got, want := q.Entries(), m.entries(); !slices.Equal(got, want) {
		t.Fatalf("the queue holds\n%+v, want\n%+v", got, want)
	}
	expiry := amqp.Forever
	if len(m.ready) > 0 {
		expiry = *cmp.Or(m.timer, &m.ready[0].Deadline)
	}
	got := [...]any{q.Ready(), q.Len(), q.Consumers(), q.NextExpiry()}
	if want := [...]any{len(m.ready), len(m.ready) + len(m.out), len(m.consumers), expiry}; got != want {
		t.Fatalf("ready, length, consumers and next expiry are %v, want %v", got, want)
	}
}

func TestTheQueueAgreesWithANaiveModel(t *testing.T) {
	for name, shape := range map[string]queue.Rules{
		"plain": {}, "priorities": {MaxPriority: 2}, "single active consumer": {SingleActive: true},
	} {
		t.Run(name, rapid.MakeCheck(func(t *rapid.T) {
			w := &twins{model: naive{rules: withAnyLimits(t, shape), nextSeq: 1}}
			w.real = queue.New(0, w.model.rules, &w.seen, 1, nil)
			t.Repeat(rapid.StateMachineActions(w))
		}))
	}
}

func TestAReceiptFromAnEarlierMasterSettlesAnEntryThatTheChannelHoldsAgain(t *testing.T) {
	var seen journal
	to := queue.Subscription{Channel: queue.Channel{ID: 1}, Tag: 1}
	old := queue.New(0, queue.DefaultRules, &seen, 1, nil)
	old.Consume(0, queue.Consumer{Subscription: to})
	for range 2 {
		old.Publish(0, &queue.Entry{Deadline: amqp.Forever})
	}
	first, second := seen.receipts[0].Receipt, seen.receipts[1].Receipt
	old.Settle(to.Channel, first, queue.Ack)

	promoted := queue.New(0, queue.DefaultRules, &seen, old.NextSeq(), old.Entries())
	promoted.Consume(0, queue.Consumer{Subscription: to})
	if promoted.Settle(to.Channel, first, queue.Ack); promoted.Len() != 1 {
		t.Fatal("the receipt of a settled entry settled another")
	}
	if promoted.Settle(to.Channel, second, queue.Ack); promoted.Len() != 0 {
		t.Fatal("the old receipt did not settle its entry")
	}
}
