package app

import (
	"github.com/warren/warren/sim"
	"github.com/warren/warren/sim/history"
)

// commit is a producer's database transaction on its way to the database.
type commit struct {
	id history.MessageID
	at sim.Time
}

func (p *producer) startCommit(id history.MessageID) {
	p.committing.Push(commit{id, p.env.now() + p.env.Database.Latency})
	if !p.commit.IsSet() {
		p.commit.Set(p.committing.Front().at)
	}
}

// commitNext makes a message owed if its transaction commits, whether or not the producer hears so.
func (p *producer) commitNext() {
	id := p.committing.Pop().id
	if p.committing.Len() > 0 {
		p.commit.Set(p.committing.Front().at)
	}
	call, random := p.env.Database.Call(), p.trait(id, rollbackTrait)
	why := history.StoreFailed
	if random.Hits(p.config.Rollback) {
		call.Executes, call.Answered, why = false, false, history.TransactionRolledBack
	}
	if call.Executes {
		p.note(history.Owed, id)
	} else {
		p.note(history.RolledBack, id).Cause = why
	}
	switch {
	case !call.Answered:
		p.note(history.Failed, id).Cause = why
		p.finish()
	case p.config.Commit == BeforePublish:
		p.ready = append(p.ready, outgoing{id: id})
	default:
		p.finish()
	}
	if !call.Answered || p.pass(AfterCommit, id) {
		p.pump()
	}
}
