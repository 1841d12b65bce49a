package checkers_test

import (
	"testing"

	"github.com/warren/warren/checkers"
)

const (
	twoOfOneKey = "sent m1 key=1; owed m1; sent m2 key=1; owed m2;"
	swapped     = "delivered m2 biller; delivered m1 biller; applied m2 biller; applied m1 biller;"
	overtaken   = "billing broker-reordered m1 after m2 by biller"
)

func TestFirstEffectsOfAKeyComeInTheOrderFirstSent(t *testing.T) {
	checkStories(t, checkers.KeyOrder, []story{
		{name: "in order", history: twoOfOneKey + "applied m1 biller; applied m2 biller2"},
		{name: "out of order", history: twoOfOneKey + swapped, want: overtaken},
		{name: "in a history cut short", cut: true, history: twoOfOneKey + swapped, want: overtaken},
		{name: "a gap is no reordering", history: twoOfOneKey + "sent m3 key=1; owed m3; applied m1 biller; applied m3 biller"},
		{name: "a repeat is no first effect", history: twoOfOneKey + "applied m1 biller; applied m2 biller; applied m1 biller"},
		{name: "a resend keeps its place", history: twoOfOneKey + "resent m1 nacked; applied m1 biller; applied m2 biller"},
		{name: "numbers say nothing of order", history: "sent m2 key=1; owed m2; sent m1 key=1; owed m1;" + swapped},
		{name: "different keys", history: "sent m1 key=1; owed m1; sent m2 key=2; owed m2;" + swapped},
		{name: "no keys", history: "sent m1; owed m1; sent m2; owed m2;" + swapped},
		{name: "different producers", history: "sent m1 key=1; owed m1; sent m2 kiosk key=1; owed m2 kiosk;" + swapped},
		{name: "different groups", history: twoOfOneKey + "applied m2 rival; applied m1 biller"},
		{
			name: "one message overtakes two", want: "billing concurrent-workers m1 after m3 by biller x2",
			history: twoOfOneKey + "sent m3 key=1; owed m3; applied m3 biller; applied m1 biller; applied m2 biller",
		},
	})
}

func TestOnlyOwedMessagesHaveAnOrder(t *testing.T) {
	const sent = "sent m1 key=1; sent m2 key=1;"
	checkStories(t, checkers.KeyOrder, []story{
		{name: "the late one failed", history: sent + "failed m1 nacked; owed m2;" + swapped},
		{name: "the early one failed", history: sent + "owed m1; failed m2 nacked;" + swapped},
		{name: "both become owed after their effects", history: sent + swapped + "owed m2; owed m1", want: overtaken},
	})
}

func TestAReorderingIsBlamedOnWhatHeldTheMessageUp(t *testing.T) {
	var stories []story
	for _, s := range []struct{ events, cause string }{
		{"delivered m1 biller; delivered m2 biller", "concurrent-workers"},
		{"delivered m1 biller; requeued m1 billing requeued; delivered m2 biller; delivered m1 biller", "requeued"},
		{"delivered m1 biller2; delivered m2 biller; requeued m1 billing consumer-lost; delivered m1 biller", "consumer-lost"},
		{"delivered m2 biller; resent m1 nacked; enqueued m1 billing; delivered m1 biller", "resent"},
		{"delivered m2 biller; enqueued m1 billing dead-lettered; delivered m1 biller", "dead-letter-retry"},
	} {
		stories = append(stories, story{
			name: s.cause, history: twoOfOneKey + s.events + "; applied m2 biller; applied m1 biller",
			want: "billing " + s.cause + " m1 after m2 by biller",
		})
	}
	checkStories(t, checkers.KeyOrder, append(stories, story{
		name: "competing-consumers", want: "billing competing-consumers m1 after m2 by biller",
		history: twoOfOneKey + "delivered m1 biller; delivered m2 biller2; applied m2 biller2; applied m1 biller",
	}))
}
