package reports

import (
	"cmp"
	"slices"

	"github.com/warren/warren/checkers"
	"github.com/warren/warren/reports/phrase"
	"github.com/warren/warren/sim/history"
)

// MostStoryLines leaves room for a story's heading within 15 lines.
const MostStoryLines = 12

// weight is how much a story needs an event.
type weight uint8

const (
	routine weight = iota
	helpful
	telling
	crucial
)

type weighedLine struct {
	StoryLine
	weight weight
	place  int
	times  int
}

// condense tells a loop once, and then leaves out what says least until the story is short enough.
func condense(cast *history.Cast, witness *checkers.Violation, events []numberedEvent) (story []StoryLine) {
	var lines []*weighedLine
	alike := map[[2]string][]*weighedLine{}
	for i := range events {
		line := &weighedLine{storyLine(cast, events, i), weigh(&events[i].Event, witness), i, 1}
		who, what := line.Who, line.What
		same := alike[[2]string{who, what}]
		if len(same) == 2 {
			same[0].times, same[1].times = max(3, same[0].times+1), 0
			continue
		}
		lines, alike[[2]string{who, what}] = append(lines, line), append(same, line)
	}
	if lines = slices.DeleteFunc(lines, func(l *weighedLine) bool { return l.times == 0 }); len(lines) == 0 {
		return nil
	}
	lines[len(lines)-1].weight = crucial
	// Of lines that weigh the same, those nearest the beginning or the end stay.
	fromAnEnd := func(l *weighedLine) int { return min(2*l.place, lines[len(lines)-1].place-l.place) }
	kept := slices.SortedStableFunc(slices.Values(lines), func(a, b *weighedLine) int {
		return cmp.Or(cmp.Compare(b.weight, a.weight), cmp.Compare(fromAnEnd(a), fromAnEnd(b)))
	})
	kept = kept[:min(len(kept), MostStoryLines)]
	slices.SortFunc(kept, func(a, b *weighedLine) int { return a.place - b.place })
	for _, l := range kept {
		l.What += phrase.When(l.times > 1, " ("+count(l.times, "time")+" in all)")
		story = append(story, l.StoryLine)
	}
	return story
}

// storyLine looks at the events about one to find the other end of its frame.
func storyLine(cast *history.Cast, events []numberedEvent, i int) StoryLine {
	const nearby = 8
	e := &events[i].Event
	line := StoryLine{At: clockTime(e.At), Role: "node", Fault: e.Kind == history.FaultBegan}
	switch line.Who, line.What = describe(cast, e); {
	case e.Kind == history.Delivered:
		line.To = cast.Clients[e.Client].Name
	case e.Client != 0 && cast.Clients[e.Client].Group == history.NoGroup:
		line.Role = "producer"
	case e.Client != 0:
		line.Role = "consumer"
	case e.Node == 0:
		line.Role = "store"
	}
	switch {
	case e.Kind == history.Confirmed:
		line.From = e.Node.String()
	case e.Kind == history.Sent || e.Kind == history.Resent || e.Kind == history.Forwarded:
		later := events[i+1 : min(len(events), i+nearby)]
		next := slices.IndexFunc(later, func(l numberedEvent) bool {
			return l.Message == e.Message && l.Kind != history.Owed || l.Kind == history.FaultBegan
		})
		if next >= 0 && (later[next].Kind == history.Enqueued || later[next].Kind == history.Refused) {
			line.To = later[next].Node.String()
		}
	case e.Kind == history.Removed && (e.Cause == history.Acked || e.Cause == history.Rejected), e.Kind == history.Requeued && e.Cause == history.RequeuedAfterError:
		for _, earlier := range slices.Backward(events[max(0, i-nearby):i]) {
			if earlier.Message == e.Message && earlier.Queue == e.Queue && earlier.Client != 0 && line.From == "" {
				line.From = cast.Clients[earlier.Client].Name
			}
		}
	}
	return line
}

func weigh(e *history.Event, witness *checkers.Violation) weight {
	switch e.Kind {
	case history.FaultBegan, history.Sent, history.Owed, history.Confirmed, history.Applied, history.RolledBack,
		history.Livelocked, history.Unfinished, history.LeftBehind:
		return crucial
	case history.Enqueued, history.Restored, history.MirrorSynced, history.Packed:
		return routine
	case history.Delivered, history.MirrorAdded:
		if e.Flags&history.Redelivered != 0 || e.Value > 0 {
			return telling
		}
		return helpful
	case history.Removed:
		switch {
		case e.Cause == witness.Cause:
			return crucial
		case e.Flags&history.Outage != 0:
			return routine
		case e.Cause == history.Acked:
			return helpful
		}
	case history.FaultEnded, history.Delayed:
		return helpful
	}
	if e.Cause == witness.Cause {
		return crucial
	}
	return telling
}
