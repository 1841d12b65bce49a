package app

import (
	"math"
	"sort"

	"github.com/warren/warren/sim/history"
)

// Span is the messages from First to Last.
type Span struct{ First, Last history.MessageID }

// Selection is the messages that producers send, as spans in order that do not overlap. Nil is all of them.
type Selection []Span

// from returns the first that is selected from a message on, or the greatest number.
func (s Selection) from(id history.MessageID) history.MessageID {
	if i := sort.Search(len(s), func(i int) bool { return s[i].Last >= id }); i < len(s) {
		return max(id, s[i].First)
	}
	return math.MaxUint32
}

// Count returns how many of a span are selected.
func (s Selection) Count(within Span) (count int) {
	if s == nil {
		s = Selection{within}
	}
	for _, span := range s {
		count += max(0, int(min(span.Last, within.Last))-int(max(span.First, within.First))+1)
	}
	return count
}

// skipUnselected lets their turns go by, so that each of the rest falls due when it would have.
func (p *producer) skipUnselected() {
	if p.env.Only == nil {
		return
	}
	next := p.env.Only.from(p.nextID())
	if next > p.lastID() {
		p.begun = p.config.Messages
	}
	for ; p.begun < p.config.Messages && p.nextID() < next; p.begun++ {
		p.scheduleAfter(p.nextID())
	}
}

func (p *producer) lastID() history.MessageID {
	return p.source.first + history.MessageID(p.config.Messages) - 1
}
