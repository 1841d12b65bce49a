package app

import (
	"math"
	"math/bits"
	"sort"

	"github.com/warren/warren/sim"
)

// Rate is a number of messages in a span of time. The zero value is none.
type Rate struct {
	Messages uint64
	Per      sim.Time
}

// MostMessagesInARate leaves room to count fractions of a message.
const MostMessagesInARate = 1 << 46

// Span returns how long that many messages take at this rate, or the longest time if that overflows.
func (r Rate) Span(messages uint64) sim.Time {
	return sim.Time(scale(messages, uint64(r.Per), r.Messages))
}

// scale returns value times by, divided by over, or the greatest time if that is more.
func scale(value, by, over uint64) uint64 {
	high, low := bits.Mul64(value, by)
	if high >= over {
		return math.MaxInt64
	}
	quotient, _ := bits.Div64(high, low, over)
	return min(quotient, math.MaxInt64)
}

// Phase is a stretch of a producer's traffic.
type Phase struct {
	For  sim.Time `yaml:"for" usual:"required" doc:"How long it lasts"`
	Rate Rate     `yaml:"rate" usual:"a pause" doc:"Its rate, or with to the rate that it starts at"`
	To   Rate     `yaml:"to" usual:"steady" doc:"The rate that it ramps to, in 64 steps"`
}

// Schedule says when a producer's messages fall due. It repeats for as long as there are messages.
type Schedule struct {
	stretches []stretch
	length    sim.Time
	count     uint64
}

// stretch is a time of constant rate. Positions and counts are in parts of a message.
type stretch struct {
	startsAt, length sim.Time
	position, count  uint64
}

const (
	messageParts = 1 << 16
	rampSteps    = 64
	// mostParts is far beyond any producer's messages, and keeps sums of stretches from overflowing.
	mostParts = 1 << 46
)

// NewSchedule returns the schedule of some phases or, without any, of a steady rate. It is nil if no message ever falls due.
func NewSchedule(rate Rate, phases []Phase) *Schedule {
	s := &Schedule{}
	if len(phases) == 0 {
		s.add(rate.Per, rate.Messages*messageParts)
	}
	for _, phase := range phases {
		from, to := phase.Rate.partsIn(phase.For), phase.To.partsIn(phase.For)
		if phase.To.Messages == 0 {
			s.add(phase.For, from)
			continue
		}
		for step := range uint64(rampSteps) {
			middle := 2*step + 1
			s.add(phase.For/rampSteps, (from*(2*rampSteps-middle)+to*middle)/(2*rampSteps*rampSteps))
		}
	}
	if s.count == 0 {
		return nil
	}
	return s
}

func (r Rate) partsIn(span sim.Time) uint64 {
	if r.Messages == 0 {
		return 0
	}
	return min(scale(uint64(span), r.Messages*messageParts, uint64(r.Per)), mostParts)
}

func (s *Schedule) add(length sim.Time, count uint64) {
	if count > 0 {
		s.stretches = append(s.stretches, stretch{s.length, length, s.count, count})
	}
	s.length, s.count = s.length+length, s.count+count
}

// Messages returns how many messages fall due before the schedule repeats.
func (s *Schedule) Messages() int {
	return int(min((s.count+messageParts/2)/messageParts, math.MaxInt32))
}

// Span returns how long that many messages take, or the longest time if that overflows.
func (s *Schedule) Span(messages int) sim.Time { return s.at(uint64(messages) * messageParts) }

func (s *Schedule) at(position uint64) sim.Time {
	if len(s.stretches) == 1 && s.stretches[0].length == s.length {
		return sim.Time(scale(position, uint64(s.length), s.count))
	}
	rest := position % s.count
	now := &s.stretches[sort.Search(len(s.stretches), func(i int) bool { return s.stretches[i].position > rest })-1]
	within := uint64(now.startsAt) + scale(rest-now.position, uint64(now.length), now.count)
	return sim.Time(min(scale(position/s.count, uint64(s.length), 1)+within, math.MaxInt64))
}
