package jsonl

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/warren/warren/sim/history"
)

// firstDate tells a date, which counts from 1970, from a time since the start.
const firstDate = 30 * 365 * 24 * time.Hour

// clock gives each event its time: its line's, or else the one before's.
type clock struct {
	last  time.Duration
	timed bool
}

func (c *clock) stamp(e *history.Event, line *Line) error {
	if !line.At.IsZero() {
		if c.timed && (line.At.Duration-c.last).Abs() > firstDate {
			return errors.New("this time is over 30 years from the one before: do not mix dates with seconds since the start")
		}
		c.last, c.timed = line.At.Duration, true
	}
	if e.At = c.last; hasSince(e.Kind) {
		e.Since = e.At
	}
	if !line.Since.IsZero() {
		e.Since = line.Since.Duration
	}
	if e.Since > e.At {
		return errors.New("since is later than at")
	}
	return nil
}

// inOrder sorts events by time, and counts dates from the first of them.
func inOrder(events []history.Event, messages int) []history.Event {
	byTime := func(a, b history.Event) int { return cmp.Compare(a.At, b.At) }
	if !slices.IsSortedFunc(events, byTime) {
		events = sorted(events)
	}
	if first := slices.IndexFunc(events, func(e history.Event) bool { return e.At > 0 }); first >= 0 && events[first].At > firstDate {
		start := events[first].At
		for i := range events {
			events[i].At, events[i].Since = max(0, events[i].At-start), max(0, events[i].Since-start)
		}
	}
	return sendsFirst(events, messages)
}

// sorted sorts places, as a stable sort of the events themselves would take several times as long.
func sorted(events []history.Event) []history.Event {
	places := make([]int32, len(events))
	for i := range places {
		places[i] = int32(i)
	}
	slices.SortFunc(places, func(a, b int32) int { return cmp.Or(cmp.Compare(events[a].At, events[b].At), cmp.Compare(a, b)) })
	ordered := make([]history.Event, len(events))
	for i, place := range places {
		ordered[i] = events[place]
	}
	return ordered
}

// sendsFirst allows for clocks that disagree. A message that is met before it is sent has its send moved up, with
// all the sends before that, so that neither the order of sends nor that of effects changes.
func sendsFirst(events []history.Event, messages int) []history.Event {
	sentAt, misplaced := make([]int32, messages+1), false
	for i, e := range slices.Backward(events) {
		if e.Kind == history.Sent {
			sentAt[e.Message] = int32(i)
		}
	}
	for i := range events {
		misplaced = misplaced || int(sentAt[events[i].Message]) > i
	}
	if !misplaced {
		return events
	}
	ordered, moved := make([]history.Event, 0, len(events)), 0 // every send before that place is out
	for i, e := range events {
		if e.Kind != history.Sent || i >= moved {
			for moved = max(moved, i+1); moved <= int(sentAt[e.Message]); moved++ {
				if send := events[moved]; send.Kind == history.Sent {
					send.At, send.Since = e.At, min(send.Since, e.At)
					ordered = append(ordered, send)
				}
			}
			ordered = append(ordered, e)
		}
	}
	return ordered
}
