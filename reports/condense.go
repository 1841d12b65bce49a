package reports

import (
	"cmp"
	"slices"

	"github.com/warren/warren/checkers"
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
		who, what := describe(cast, &events[i].Event)
		line := &weighedLine{StoryLine{clockTime(events[i].At), who, what}, weigh(&events[i].Event, witness), i, 1}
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
		l.What += when(l.times > 1, " ("+count(l.times, "time")+" in all)")
		story = append(story, l.StoryLine)
	}
	return story
}

func weigh(e *history.Event, witness *checkers.Violation) weight {
	switch outage := e.Flags&history.Outage != 0; e.Kind {
	case history.FaultBegan, history.Sent, history.Owed, history.Confirmed, history.Applied, history.RolledBack,
		history.Livelocked, history.Unfinished, history.LeftBehind:
		return crucial
	case history.Enqueued, history.Restored, history.MirrorSynced, history.Packed:
		return routine
	case history.Delivered, history.MirrorAdded:
		return map[bool]weight{true: telling, false: helpful}[e.Flags&history.Redelivered != 0 || e.Value > 0]
	case history.Removed:
		if e.Cause != witness.Cause && (outage || e.Cause == history.Acked) {
			return map[bool]weight{true: routine, false: helpful}[outage]
		}
	case history.FaultEnded, history.Delayed:
		return helpful
	}
	return map[bool]weight{true: crucial, false: telling}[e.Cause == witness.Cause]
}
