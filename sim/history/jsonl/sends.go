package jsonl

import (
	"fmt"
	"slices"

	"github.com/warren/warren/sim/history"
)

// completeSends gives each send its message's key and the queues of all its sends, and each event of a producer that
// names none the one that sent its message.
func (r *reader) completeSends() error {
	events, first := r.log.Events, make([]*history.Event, r.cast.Messages+1)
	for i := range events {
		switch e := &events[i]; {
		case e.Kind != history.Sent:
		case first[e.Message] == nil:
			first[e.Message] = e
		case first[e.Message].Value != e.Value:
			var queues []string
			for _, debt := range slices.Concat(r.cast.Routes[first[e.Message].Value], r.cast.Routes[e.Value]) {
				queues = append(queues, r.cast.Queues[debt.Queue.Root()])
			}
			if r.debts += len(queues); r.debts > maxDebts {
				r.line = int(r.lines[i])
				return errTooManyDebts
			}
			first[e.Message].Value = r.routeTo(queues)
		}
	}
	for i := range events {
		switch e, sent := &events[i], first[events[i].Message]; {
		case e.Kind == history.Sent:
			e.Value, e.Key = sent.Value, r.key(e.Client, r.keyOf[e.Message])
		case kinds[e.Kind].needs&aProducer == 0 && e.Kind != history.Confirmed, e.Client != 0 && e.Kind != history.Owed:
		case sent == nil:
			r.line = int(r.lines[i])
			return fmt.Errorf("message %.60q is %s here, but no line has it sent", r.cast.MessageName(e.Message), kinds[e.Kind].name)
		case e.Client == 0:
			e.Client = sent.Client
		}
	}
	return nil
}

// withoutRetriedRollbacks drops those of a transaction that was then tried again.
func withoutRetriedRollbacks(events []history.Event) []history.Event {
	var sentLater history.MessageSet
	for i := len(events) - 1; i >= 0; i-- {
		if e := &events[i]; e.Kind == history.Sent {
			sentLater.Add(e.Message)
		} else if e.Kind == history.RolledBack && sentLater.Has(e.Message) {
			e.Kind = 0
		}
	}
	return slices.DeleteFunc(events, func(e history.Event) bool { return e.Kind == 0 })
}
