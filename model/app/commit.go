package app

import (
	"github.com/warren/warren/model/trap"
	"github.com/warren/warren/sim"
	"github.com/warren/warren/sim/history"
)

// CommitPoint is where a producer commits the database transaction behind a message.
type CommitPoint string

// The points.
const (
	NoCommit      CommitPoint = "none"
	BeforePublish CommitPoint = "before-publish"
	AfterPublish  CommitPoint = "after-publish"
)

// Choices lists the values.
func (CommitPoint) Choices() []CommitPoint {
	return []CommitPoint{NoCommit, BeforePublish, AfterPublish}
}

// commit is a producer's database transaction on its way to the database.
type commit struct {
	id     history.MessageID
	at     sim.Time
	served bool // it has got a connection
}

func (p *producer) startCommit(id history.MessageID) {
	database, now := p.env.Database, p.env.now()
	wait, served := database.Book(now, int(id)%database.Shards)
	p.committing.Push(commit{id, now + wait + database.Latency, served})
	if !p.commit.IsSet() {
		p.commit.Set(p.committing.Front().at)
	}
}

// commitNext makes a message owed if its transaction commits, whether or not the producer hears so.
func (p *producer) commitNext() {
	next := p.committing.Pop()
	if p.committing.Len() > 0 {
		p.commit.Set(p.committing.Front().at)
	}
	id, call, why := next.id, p.env.Database.Call(), history.StoreFailed
	if p.source.has(id, rollbackTrait, p.config.Rollback) {
		why = history.TransactionRolledBack
	}
	if !next.served || why == history.TransactionRolledBack {
		call.Executes, call.Answered = false, false
	}
	if call.Executes {
		p.note(history.Owed, id)
		p.outbox.insert(id)
	} else {
		p.rollBack(id, why)
	}
	switch {
	case !call.Answered:
		p.note(history.Failed, id).Cause = why
		p.finish(id)
	case p.config.Commit == AfterPublish || p.link == nil:
		p.finish(id)
	case p.packer != nil:
		p.packer.add(id)
	default:
		p.ready = append(p.ready, p.source.outgoing(id))
	}
	if !call.Answered || p.pass(trap.AfterCommit, id) {
		p.pump()
	}
}

func (p *producer) rollBack(id history.MessageID, why history.Cause) {
	p.note(history.RolledBack, id).Cause = why
	p.source.undone.Add(id)
}
