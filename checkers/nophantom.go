package checkers

import "github.com/warren/warren/sim/history"

var noPhantomCauses = []history.Cause{history.TransactionRolledBack, history.NeverSent}

// noPhantom holds when nothing is applied that was never sent or was rolled back.
// A rollback can follow the effect, so it judges from the ledger at the end.
type noPhantom struct{ *ledger }

func newNoPhantom(l *ledger) checker { return noPhantom{l} }

func (noPhantom) observe(*history.Event) {}

func (c noPhantom) conclude(found *findings) {
	for i := range c.messages {
		m, id := &c.messages[i], history.MessageID(i)
		cause := history.TransactionRolledBack
		if m.order == 0 {
			cause = history.NeverSent
		} else if !m.rolledBack {
			continue
		}
		for index := range c.groups {
			if c.groups[index].applied.Has(id) && c.cast.Groups[index].Effect != history.NoEffect {
				found.add(Violation{Queue: c.cast.Groups[index].Queue, Cause: cause, Message: id})
			}
		}
	}
}
