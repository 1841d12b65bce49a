package broker

import (
	"slices"
	"time"

	"github.com/warren/warren/model/replica"
	"github.com/warren/warren/sim"
	"github.com/warren/warren/sim/history"
)

const (
	forwardWindow = 32
	forwardRetry  = 3 * time.Minute
)

// forwarder dead-letters at least once for a leader: it publishes on a channel of its own, with confirms,
// and has the queue forget a message only when every target has it.
type forwarder struct {
	leader   *leader
	channel  *channel
	underway []*forwarding
	attempts map[uint64]attempt // by the channel's number for the publish
	taken    uint64             // the Number of the last dead letter taken up
	retry    *sim.Timer
}

type forwarding struct {
	replica.DeadLetter
	awaited, confirmed []history.QueueID
	incomplete         bool // a target has refused it, or there is none
}

type attempt struct {
	*forwarding
	target history.QueueID
}

func newForwarder(l *leader) *forwarder {
	f := &forwarder{leader: l, channel: l.node.newChannel(), attempts: map[uint64]attempt{}}
	f.channel.confirms, f.channel.forwarder = true, f
	f.retry = l.node.newTimer(f.tryAgain).InBackground()
	l.node.forwarders = append(l.node.forwarders, f)
	return f
}

func (f *forwarder) stop() {
	n := f.leader.node
	n.forwarders = slices.DeleteFunc(n.forwarders, func(other *forwarder) bool { return other == f })
	f.retry.Stop()
	f.channel.close(history.ConsumerLost)
}

// forward takes up the oldest dead letters. One that is done holds its place until the queue has forgotten it.
func (f *forwarder) forward() {
	dead := f.leader.machine.Dead
	if len(dead) == 0 {
		f.underway = nil
	}
	for i := range dead[:min(len(dead), forwardWindow)] {
		if dead[i].Number > f.taken {
			next := &forwarding{DeadLetter: dead[i]}
			f.taken, f.underway = next.Number, append(f.underway, next)
			f.publish(next)
		}
	}
}

func (f *forwarder) tryAgain() {
	for _, each := range slices.Clone(f.underway) {
		if each.incomplete {
			f.publish(each)
		}
	}
}

func (f *forwarder) publish(each *forwarding) {
	dead, _ := f.leader.site.routeDeath(&each.Entry, each.Cause)
	targets := slices.DeleteFunc(slices.Clone(dead.queues), func(id history.QueueID) bool {
		return slices.Contains(each.awaited, id) || slices.Contains(each.confirmed, id)
	})
	each.awaited = append(each.awaited, targets...)
	each.incomplete = len(each.awaited)+len(each.confirmed) == 0
	for _, id := range targets {
		message, only := each.Message, dead.route
		message.Branch, only.queues, only.delays = dead.letter.Branch(message.Branch, id), []history.QueueID{id}, nil
		f.attempts[f.channel.published+1] = attempt{each, id}
		f.channel.dispatch(message, 0, &only)
	}
	f.leader.node.delay(each.Message, &dead.route, dead.letter != nil && dead.letter.Forks()) // which confirms nothing
	if len(targets) == 0 {
		f.review(each)
	}
}

func (f *forwarder) answered(publish uint64, refused bool) {
	a := f.attempts[publish]
	delete(f.attempts, publish)
	a.awaited = slices.DeleteFunc(a.awaited, func(id history.QueueID) bool { return id == a.target })
	if a.incomplete = a.incomplete || refused; !refused {
		a.confirmed = append(a.confirmed, a.target)
	}
	f.review(a.forwarding)
}

func (f *forwarder) review(each *forwarding) {
	cluster := f.leader.node.cluster
	switch {
	case each.incomplete && !f.retry.IsSet():
		cluster.retrying = true
		f.retry.SetAfter(forwardRetry)
	case !each.incomplete && len(each.awaited) == 0:
		cluster.progress++
		f.underway = slices.DeleteFunc(f.underway, func(other *forwarding) bool { return other == each })
		f.leader.propose(&replica.Command{Kind: replica.Forwarded, Number: each.Number})
	}
}
