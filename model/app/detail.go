package app

import (
	"math"

	"github.com/warren/warren/model/amqp"
	"github.com/warren/warren/model/store"
	"github.com/warren/warren/sim"
	"github.com/warren/warren/sim/history"
)

// This file records each frame and each call to a store, which only Env.Detailed asks for.

// offsetKey is the row that holds a group's stream offset.
const offsetKey = math.MaxUint32

func (l *link) noteFrame(kind history.Kind, frame *amqp.Frame) *history.Event {
	event := l.client.note(kind, frame.Message.Business)
	event.Queue, event.Branch, event.Value, event.Key = l.queue, frame.Message.Branch, l.connections, uint32(frame.Tag)
	return event
}

func (l *link) noteSent(frame *amqp.Frame) {
	switch method := frame.Method; {
	case method == amqp.BasicPublish:
		l.noteFrame(history.Published, frame).Queue = 0
	case l.queue == 0:
	case method == amqp.BasicConsume || method == amqp.BasicGet:
		event := l.noteFrame(history.Subscribed, frame)
		if l.subscribed = true; frame.Flags.Has(amqp.NoAck) {
			event.Flags = history.AutoAck
		}
	case method == amqp.BasicAck:
		event := l.noteFrame(history.Settled, frame)
		if event.Cause = history.Acked; frame.Flags.Has(amqp.Multiple) {
			event.Flags = history.Multiple
		}
	case method == amqp.BasicNack && frame.Flags.Has(amqp.Requeue):
		l.noteFrame(history.Settled, frame).Cause = history.RequeuedAfterError
	case method == amqp.BasicNack || method == amqp.BasicReject:
		l.noteFrame(history.Settled, frame).Cause = history.Rejected
	}
}

func (l *link) noteReceived(frame *amqp.Frame) {
	switch frame.Method {
	case amqp.BasicCancel:
		l.noteUnsubscribed()
	case amqp.BasicDeliver, amqp.BasicGetOK:
		if l.queue == 0 {
			return
		}
		if event := l.noteFrame(history.Received, frame); frame.Flags.Has(amqp.Redelivered) {
			event.Flags = history.Redelivered
		}
	}
}

func (l *link) noteUnsubscribed() {
	if l.subscribed {
		l.subscribed = false
		l.noteFrame(history.Unsubscribed, &amqp.Frame{})
	}
}

// access is a call to a store: what it would write, and what was there.
type access struct {
	kind              history.Kind
	store             StoreName
	key, value, found uint32
}

func (w *worker) noteAccess(it *item, call store.Call, a access) {
	c := w.consumer
	if !c.env.Detailed || a.kind == history.StoreRead && !call.Answered {
		return
	}
	event := c.noteDelivery(a.kind, &it.Message, history.NoCause)
	event.Since, event.Key, event.Value, event.Found = min(w.since, event.At), a.key, a.value, a.found
	if !call.Answered {
		event.Cause, event.Found = history.StoreFailed, 0
	}
	if a.store == Cache {
		event.Flags = history.Cached
	}
}

// CacheLives returns how long each value that the group puts in the cache lasts there.
func (c *ConsumerConfig) CacheLives() map[uint32]sim.Time {
	return map[uint32]sim.Time{uint32(working): c.Lease, uint32(done): c.DedupTTL}
}
