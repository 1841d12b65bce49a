package checkers_test

import (
	"testing"

	"github.com/warren/warren/checkers"
)

func TestEveryQueueWithAConsumerEmpties(t *testing.T) {
	checkStories(t, checkers.Drains, []story{
		{name: "emptied", history: "sent m1; owed m1; applied m1 biller"},
		{name: "a queue with no consumer may keep its messages", history: "sent m1; held m1 parking of=billing"},
		{name: "nobody takes them", history: "sent m1; sent m2; held m1 billing; held m2 billing", want: "billing not-consuming m1 x2"},
		{name: "a dead letter waits where it lies", history: "sent m1; held m1 retry of=billing", want: "retry not-consuming m1"},
		{
			name: "an unacknowledged delivery blocks the rest", want: "billing never-acked m2 x2",
			history: "sent m1; sent m2; held m1 billing; held m2 billing unacked",
		},
		{name: "a history cut short has no end to judge", cut: true, history: "sent m1; held m1 billing; unfinished m2 shop cannot-connect left=1"},
	})
}

func TestEveryClientBufferEmpties(t *testing.T) {
	checkStories(t, checkers.Drains, []story{
		{name: "a consumer's", history: "sent m1; owed m1; held m1 biller", want: "billing not-consuming m1"},
		{name: "a producer's", history: "sent m1; owed m1; sent m2; held m1 shop; held m2 shop", want: "nowhere unexplained m1 by shop x2"},
		{
			name: "a stuck producer's is not blamed twice", want: "nowhere awaiting-confirm m1 by shop",
			history: "sent m1; owed m1; held m1 shop; unfinished m1 shop awaiting-confirm left=1",
		},
	})
}

func TestLivelocksAreNamed(t *testing.T) {
	checkStories(t, checkers.Drains, []story{
		{
			name: "and blamed for what waits behind", want: "billing livelock m2 by biller2 x3",
			history: "sent m1; sent m2; sent m3; livelocked m2 biller2; held m1 billing unacked; held m2 billing unacked; held m3 billing",
		},
		{
			name: "only in their own queue", want: "billing livelock m1 by biller; audit not-consuming m1",
			history: "sent m1 to=billing,audit; livelocked m1 biller; held m1 billing unacked; held m1 audit",
		},
	})
}

func TestStuckPublishersAreNamed(t *testing.T) {
	checkStories(t, checkers.Drains, []story{
		{name: "with what is left", history: "sent m1; unfinished m1 shop awaiting-confirm left=40", want: "nowhere awaiting-confirm m1 by shop x40"},
		{
			name: "each for its own cause", want: "nowhere cannot-connect m9 by kiosk; nowhere always-refused m1 by shop x2",
			history: "unfinished m1 shop always-refused left=2; unfinished m9 kiosk cannot-connect left=1",
		},
		{name: "one that gave up has finished", history: "sent m1; failed m1 nacked"},
	})
}
