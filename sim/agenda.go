package sim

import "math/bits"

// agenda is the timers that are set. Most come due before more than a few others, so the latest to be booked are in a
// short sorted list, which takes and gives them in a step or two. What does not fit there is in a binary heap.
type agenda struct {
	short  [shortLength]appointment // the earliest last
	count  int                      // of those
	heap   []appointment
	booked uint64 // appointments ever made; breaks ties in booking order
}

const shortLength = 16

// Besides these, a timer's place is its index in the heap plus one.
const (
	notBooked = 0
	inShort   = -1
)

type appointment struct {
	at    Time // never negative
	order uint64
	timer *Timer
}

// precedes returns 1 or 0, so that choosing between two children needs no branch, which a CPU could not predict.
func (a *appointment) precedes(b *appointment) int {
	_, borrow := bits.Sub64(a.order, b.order, 0)
	_, borrow = bits.Sub64(uint64(a.at), uint64(b.at), borrow)
	return int(borrow)
}

// first returns the earliest appointment, good until the next change, or nil.
func (g *agenda) first() (first *appointment) {
	if g.count > 0 {
		first = &g.short[g.count-1]
	}
	if len(g.heap) > 0 && (first == nil || g.heap[0].precedes(first) == 1) {
		return &g.heap[0]
	}
	return first
}

// book takes a timer that is not booked.
func (g *agenda) book(timer *Timer, at Time) {
	g.booked++
	a := appointment{at, g.booked, timer}
	if g.count == shortLength {
		if at >= g.short[0].at {
			g.addToHeap(a)
			return
		}
		g.addToHeap(g.short[0])
		g.count = copy(g.short[:], g.short[1:])
	}
	short, i := &g.short, g.count
	g.count++
	for ; i > 0 && short[i-1].at <= at; i-- {
		short[i] = short[i-1]
	}
	short[i], timer.place = a, inShort
}

// remove takes a timer that is booked.
func (g *agenda) remove(timer *Timer) {
	if timer.place == inShort {
		g.count--
		short, i := &g.short, g.count
		for held := short[i]; held.timer != timer; i-- {
			held, short[i-1] = short[i-1], held
		}
	} else {
		g.removeFromHeap(timer.place - 1)
	}
	timer.place = notBooked
}

func (g *agenda) timersOf(owner *Process) (timers []*Timer) {
	for _, part := range [...][]appointment{g.short[:g.count], g.heap} {
		for _, a := range part {
			if a.timer.owner == owner {
				timers = append(timers, a.timer)
			}
		}
	}
	return timers
}

func (g *agenda) addToHeap(a appointment) {
	g.heap = append(g.heap, a)
	g.put(g.rise(len(g.heap)-1, a), a)
}

func (g *agenda) removeFromHeap(i int) {
	last := len(g.heap) - 1
	a := g.heap[last]
	if g.heap = g.heap[:last]; i < last {
		g.put(g.sink(g.rise(i, a), a), a)
	}
}

// rise moves a free place up until an appointment there would be in order with its parent, and returns that place.
func (g *agenda) rise(i int, a appointment) int {
	for ; i > 0 && a.precedes(&g.heap[(i-1)/2]) == 1; i = (i - 1) / 2 {
		g.put(i, g.heap[(i-1)/2])
	}
	return i
}

// sink moves it down until that would be in order with its children.
func (g *agenda) sink(i int, a appointment) int {
	heap := g.heap
	for child := 2*i + 1; child < len(heap); child = 2*i + 1 {
		if child+1 < len(heap) {
			child += heap[child+1].precedes(&heap[child])
		}
		if heap[child].precedes(&a) == 0 {
			break
		}
		g.put(i, heap[child])
		i = child
	}
	return i
}

func (g *agenda) put(i int, a appointment) {
	g.heap[i] = a
	a.timer.place = i + 1
}
