package outside

import (
	"fmt"
	"slices"

	"github.com/warren/warren/model/amqp"
	"github.com/warren/warren/sim"
	"github.com/warren/warren/sim/history"
)

const (
	// livelockDeliveries is how often a message must come after healing, with nothing getting further meanwhile.
	livelockDeliveries = 1000
	// mostPatience is how many times its patience a run waits for what keeps moving and gets nowhere, or for a timer.
	mostPatience = 8
)

// Waits say when a run with real clients is over, since it cannot see what they are about to do.
type Waits struct {
	Idle     sim.Time // with nothing left to do
	Patience sim.Time // with something left, and nothing getting any further
	// Virtual is for a program that says when it has finished publishing, and that it costs little to wait for.
	Virtual bool
}

// State is what is known of the program.
type State uint8

// The states.
const (
	Running    State = iota // it may have finished publishing, and may run for ever
	Publishing              // it has yet to say that it has finished
	Exited
	Failed
)

// pace is how long ago things last happened.
type pace struct {
	era                      uint64
	progressAt               sim.Time
	simulated                uint64 // the progress of simulated producers
	quiet                    bool   // no timer or frame has been pending, at some moment since a message last moved
	quietAt                  sim.Time
	livelocked               bool
	produces                 bool // the program does more than consume
	cutOff                   bool // the program has lost a connection, and made none since
	interrupted              bool // it has lost one with publishes unconfirmed, and has published nothing since
	dialled                  bool
	introducedAt, finishedAt sim.Time // its newest message; its saying that it had published all
	ended, gone, stopped     bool
}

// progress notes that some message has got further.
func (r *Run) progress() {
	r.era, r.progressAt = r.era+1, r.Kernel().Now()
	r.move()
}

func (r *Run) move() { r.quiet = false }

func (r *Run) countDelivery(d *delivery) {
	m := d.message
	if m.era != r.era {
		m.era, m.deliveries = r.era, 0
	}
	if m.deliveries++; m.deliveries == livelockDeliveries {
		r.livelocked = true
		d.note(r, history.Livelocked)
	}
}

// Stopped reports whether the run is to go no further before its End.
func (r *Run) Stopped() bool { return r.livelocked && !r.ended || r.Kernel().Abandoned() != "" }

// Advance runs the world up to a time.
func (r *Run) Advance(to sim.Time) {
	kernel := r.Kernel()
	for next, pending := kernel.Next(); ; next, pending = kernel.Next() {
		if apps := r.world.Apps; !apps.Calm() || apps.Progress() != r.simulated {
			r.simulated = apps.Progress()
			r.progress()
		}
		if !r.quiet && kernel.Quiet() {
			r.quiet, r.quietAt = true, kernel.Now()
		}
		if r.Stopped() {
			return
		}
		if !pending || next > to {
			break
		}
		r.world.Step()
	}
	kernel.RunUntil(to)
}

// hasWorkLeft reports whether the program is known to have something to do.
func (r *Run) hasWorkLeft(waits Waits, state State) bool {
	return state == Publishing || r.world.Apps.Producing() || r.interrupted && !waits.Virtual || r.promises > 0 || len(r.messages) == 0 || r.cutOff && len(r.links) == 0 ||
		slices.ContainsFunc(r.links, func(l *Link) bool { return l.silent || l.awaitsConfirms() > 0 }) ||
		slices.ContainsFunc(r.groups, func(g *group) bool { return (g.reports || waits.Virtual) && g.awaited > 0 || r.hasBacklog(g) })
}

func (r *Run) hasBacklog(g *group) bool {
	depth, known := r.Cluster().Depth(g.queue)
	t, _ := r.Cluster().Leader(g.queue).Topology()
	q, _ := t.QueueByID(g.queue)
	return depth > 0 || !known && q != nil && !r.log.Cast.Groups[g.index].Stream
}

func (l *Link) awaitsConfirms() (count int) {
	for _, ch := range l.channels {
		if ch.mode == amqp.ConfirmSelect || len(ch.commits) > 0 {
			count += len(ch.awaited)
		}
	}
	return count
}

// Left returns how much longer the run must go on if nothing more happens. When that is nothing, call End.
func (r *Run) Left(waits Waits, state State) sim.Time {
	if state == Publishing || r.finishedAt == 0 {
		r.finishedAt = r.Kernel().Now()
	}
	if waits.Virtual && r.introducedAt > r.finishedAt+waits.Patience {
		r.Kernel().Abandon(fmt.Sprintf("was still publishing new messages %v after its program had returned", waits.Patience))
	}
	if r.Stopped() {
		return 0
	}
	if !r.world.Apps.Calm() {
		return waits.Idle
	}
	patience, holds := waits.Patience+r.world.Apps.LongestRetry(), false
	for _, l := range r.links {
		if l.silent { // its client is about to find out
			patience = max(patience, waits.Patience+3*l.heartbeat)
		}
		holds = holds || l.hasMessages()
	}
	end := r.progressAt + mostPatience*patience
	switch left := r.hasWorkLeft(waits, state); {
	case r.quiet && left:
		end = min(end, max(r.progressAt+patience, r.quietAt+waits.Idle))
	case r.quiet:
		end = min(end, r.quietAt+waits.Idle)
	case left && holds: // consumer_timeout is pending
		end = r.progressAt + patience
	case end <= r.Kernel().Now() && !left:
		r.Kernel().Abandon(fmt.Sprintf("still had an expiry, a delay or a retry pending when nothing had got further for %v", mostPatience*patience))
	}
	return max(0, end-r.Kernel().Now())
}

// End closes the history, but for reports. If the program is gone, the faults and timers first take their course.
func (r *Run) End(state State) {
	if r.stopped = state == Running && r.Process != nil; !r.dialled && state != Failed {
		r.Kernel().Abandon("had no connection from the program")
	}
	if r.gone = state == Exited || state == Failed; r.gone {
		r.world.RunToEnd()
	}
	r.noteUnfinished(state)
	for _, g := range r.groups {
		if r.log.Cast.Groups[g.index].Stream && slices.ContainsFunc(r.links, func(l *Link) bool { return slices.Contains(l.parties, g.party) && !l.silent && !l.hasMessages() }) {
			r.note(history.CaughtUp, g.client, nil).Queue = g.queue
		}
	}
	r.world.End()
	r.ended = true
}

func (r *Run) noteUnfinished(state State) {
	var cause history.Cause
	waiting := slices.IndexFunc(r.links, func(l *Link) bool { return l.blocked || l.awaitsConfirms() > 0 })
	switch {
	case state == Failed:
		cause = history.ProgramFailed
	case state == Exited || r.livelocked:
		return
	case waiting >= 0 && r.links[waiting].blocked:
		cause = history.Blocked
	case waiting >= 0:
		cause = history.AwaitingConfirm
	case state == Publishing && r.produces:
		cause = history.NotFinished
	case r.stopped && r.produces && r.cutOff && len(r.links) == 0:
		cause = history.CannotConnect
	case r.stopped && r.interrupted:
		r.doubt("the program lost a connection with publishes unconfirmed and never published again, so its publisher may be stuck")
		return
	default:
		return
	}
	r.note(history.Unfinished, r.program.client.ID(), nil).Cause = cause
}
