// Package sim is a deterministic discrete-event kernel with processes, TCP-like
// connections and disks. It must know nothing about messaging.
//
// One goroutine drives a Kernel. Nothing here reads a wall clock or global randomness.
package sim

import (
	"cmp"
	"time"
)

// Time is virtual time since the start of a run, or a span of it.
type Time = time.Duration

// Kernel is the clock and the event loop of one run.
type Kernel struct {
	now        Time
	seed       uint64
	agenda     agenda
	steps      uint64
	foreground int // appointments that hold the run open
	abandoned  string
}

// NewKernel returns a kernel at time zero whose random streams derive from seed.
func NewKernel(seed uint64) *Kernel { return &Kernel{seed: seed} }

// Now returns the current virtual time.
func (k *Kernel) Now() Time { return k.now }

// Steps returns how many timers have come due.
func (k *Kernel) Steps() uint64 { return k.steps }

// Stream returns the run's random stream of that name, at its start.
func (k *Kernel) Stream(name string) Rand { return NewRand(k.seed, name) }

// Quiet reports whether only background timers, or none, are set.
func (k *Kernel) Quiet() bool { return k.foreground == 0 }

// Abandon says that the run cannot be taken to its end, and why. The first reason stands.
func (k *Kernel) Abandon(reason string) { k.abandoned = cmp.Or(k.abandoned, reason) }

// Abandoned returns the reason given to Abandon, or "".
func (k *Kernel) Abandoned() string { return k.abandoned }

// Next returns when the next timer is due, if any is set.
func (k *Kernel) Next() (Time, bool) {
	if next := k.agenda.first(); next != nil {
		return next.at, true
	}
	return 0, false
}

// Step advances to the next timer and fires it. It reports whether there was one.
func (k *Kernel) Step() bool {
	next := k.agenda.first()
	if next == nil {
		return false
	}
	timer := next.timer
	k.now = next.at
	k.steps++
	if k.agenda.remove(timer); !timer.background {
		k.foreground--
	}
	if timer.owner != nil && timer.owner.frozen {
		timer.overdue = true
		timer.owner.overdue = append(timer.owner.overdue, timer)
		return true
	}
	timer.fire()
	return true
}

// RunUntil fires every timer due by the deadline and leaves the clock there.
func (k *Kernel) RunUntil(deadline Time) {
	for at, isSet := k.Next(); isSet && at <= deadline; at, isSet = k.Next() {
		k.Step()
	}
	k.now = max(k.now, deadline)
}
