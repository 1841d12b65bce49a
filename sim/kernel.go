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
	agenda     []appointment // a binary heap
	booked     uint64        // appointments ever made; breaks ties in booking order
	steps      uint64
	foreground int // appointments that hold the run open
	abandoned  string
}

type appointment struct {
	at    Time
	order uint64
	timer *Timer
}

func (a *appointment) before(b *appointment) bool {
	return a.at < b.at || a.at == b.at && a.order < b.order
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
	if len(k.agenda) == 0 {
		return 0, false
	}
	return k.agenda[0].at, true
}

// Step advances to the next timer and fires it. It reports whether there was one.
func (k *Kernel) Step() bool {
	if len(k.agenda) == 0 {
		return false
	}
	timer := k.agenda[0].timer
	k.now = k.agenda[0].at
	k.steps++
	k.remove(0)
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
	for len(k.agenda) > 0 && k.agenda[0].at <= deadline {
		k.Step()
	}
	k.now = max(k.now, deadline)
}

func (k *Kernel) book(timer *Timer, at Time) {
	k.booked++
	a := appointment{max(at, k.now), k.booked, timer}
	if timer.place == 0 {
		if !timer.background {
			k.foreground++
		}
		k.agenda = append(k.agenda, a)
		k.siftUp(len(k.agenda)-1, a)
		return
	}
	k.replace(timer.place-1, a)
}

func (k *Kernel) remove(i int) {
	timer := k.agenda[i].timer
	timer.place = 0
	if !timer.background {
		k.foreground--
	}
	last := len(k.agenda) - 1
	a := k.agenda[last]
	k.agenda = k.agenda[:last]
	if i < last {
		k.replace(i, a)
	}
}

func (k *Kernel) replace(i int, a appointment) {
	if i > 0 && a.before(&k.agenda[(i-1)/2]) {
		k.siftUp(i, a)
		return
	}
	agenda := k.agenda
	for child := 2*i + 1; child < len(agenda); child = 2*i + 1 {
		if child+1 < len(agenda) && agenda[child+1].before(&agenda[child]) {
			child++
		}
		if !agenda[child].before(&a) {
			break
		}
		k.put(i, agenda[child])
		i = child
	}
	k.put(i, a)
}

func (k *Kernel) siftUp(i int, a appointment) {
	for ; i > 0 && a.before(&k.agenda[(i-1)/2]); i = (i - 1) / 2 {
		k.put(i, k.agenda[(i-1)/2])
	}
	k.put(i, a)
}

func (k *Kernel) put(i int, a appointment) {
	k.agenda[i] = a
	a.timer.place = i + 1
}
