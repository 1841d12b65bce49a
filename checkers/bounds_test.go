package checkers_test

import (
	"testing"

	"github.com/warren/warren/checkers"
)

func TestOnlyLowerPrioritiesAppliedWhileAMessageIsOwedOvertakeIt(t *testing.T) {
	const low = "sent m1 urgency=1/0/0 bound=1; sent m2 urgency=1/0/0; "
	const both = "applied m1 biller; applied m2 biller; "
	checkStories(t, checkers.Priority, []story{
		{name: "over the bound", history: low + "sent m3 urgency=5/0/0; owed m3;" + both + "applied m3 biller", want: "billing overtaken m3 by biller"},
		{name: "at the bound", history: low + "sent m3 urgency=5/0/0; owed m3; applied m1 biller; applied m3 biller; applied m2 biller"},
		{name: "before it was owed", history: low + "sent m3 urgency=5/0/0;" + both + "owed m3; applied m3 biller"},
		{name: "of its own priority", history: low + "sent m3 urgency=1/0/0; owed m3;" + both + "applied m3 biller"},
		{name: "a repeat counts once", history: low + "sent m3 urgency=5/0/0; owed m3; applied m1 biller; applied m1 biller; applied m3 biller"},
		{name: "in another group", history: low + "sent m3 urgency=5/0/0; owed m3; applied m1 auditor; applied m2 auditor; applied m3 biller"},
	})
}

func TestADeadlineIsAWindowAroundTheDueTime(t *testing.T) {
	checkStories(t, checkers.Deadline, []story{
		{name: "at its end", history: "sent m1 urgency=0/0/2; owed m1; applied m1 biller"},
		{name: "after it", history: "sent m1 urgency=0/0/1; owed m1; applied m1 biller", want: "billing late m1 by biller"},
		{name: "at its start", history: "sent m1 urgency=0/3/1; owed m1; applied m1 biller"},
		{name: "before it", history: "sent m1 urgency=0/4/1; owed m1; applied m1 biller", want: "billing early m1 by biller"},
		{name: "a late repeat", history: "sent m1 urgency=0/0/2; owed m1; applied m1 biller; applied m1 biller"},
		{name: "a late second group", history: "sent m1 urgency=0/0/2; owed m1; applied m1 biller; applied m1 auditor", want: "audit late m1 by auditor"},
		{name: "parked", history: "sent m1 urgency=0/0/9; owed m1; held m1 billing", want: "billing never-applied m1"},
		{name: "not owed", history: "sent m1 urgency=0/0/9; failed m1 nacked"},
	})
}

func TestABacklogIsJudgedAtItsPeak(t *testing.T) {
	const two = "sent m1 bound=2; enqueued m1 billing; enqueued m2 billing; "
	for history, want := range map[string]string{
		two: "",
		two + "removed m1 billing acked; enqueued m3 billing":                      "",
		two + "enqueued m3 audit":                                                  "",
		two + "enqueued m3 billing; enqueued m4 billing; removed m1 billing acked": "billing over-bound m4 x2",
	} {
		cast, events := story{history: history}.parse()
		if got := describe(violationsOf(checkers.Backlog, judge(cast, events, true))); got != want {
			t.Errorf("%s: got %q, want %q", history, got, want)
		}
	}
}
