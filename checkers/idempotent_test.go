package checkers_test

import (
	"testing"

	"github.com/warren/warren/checkers"
	"github.com/warren/warren/sim/history"
)

const appliedOnce = "sent m1 key=1; owed m1; enqueued m1 billing; delivered m1 biller; applied m1 biller;"

func TestNoGroupRepeatsAnInsertADebitOrAnExternalCall(t *testing.T) {
	const again = appliedOnce + "requeued m1 billing consumer-lost; delivered m1 biller2;"
	const repeat = "billing consumer-lost m1 by biller2"
	checkStories(t, checkers.Idempotent, []story{
		{name: "a debit", effect: history.Debit, history: again + "applied m1 biller2", want: repeat},
		{name: "an insert", effect: history.Insert, history: again + "applied m1 biller2", want: repeat},
		{name: "an external call", effect: history.External, history: again + "applied m1 biller2", want: repeat},
		{name: "every repeat counts", history: again + "applied m1 biller2; applied m1 biller", want: repeat + " x2"},
		{name: "in a history cut short", cut: true, history: again + "applied m1 biller2", want: repeat},
		{name: "redelivery alone is no violation", history: again + "skipped m1 biller2 already-recorded"},
		{name: "a failed attempt is no effect", history: "sent m1; errored m1 biller transient-error; applied m1 biller"},
		{name: "each group may apply it once", history: "sent m1 to=billing,audit; applied m1 biller; applied m1 auditor"},
		{name: "two messages of one key", history: appliedOnce + "sent m2 key=1; applied m2 biller"},
		{
			name: "a message that is not owed", want: "billing resent m1 by biller",
			history: "sent m1; resent m1; failed m1 nacked; applied m1 biller; applied m1 biller",
		},
	})
}

func TestARepeatedSetCountsOnlyIfItOverwritesALaterValue(t *testing.T) {
	const again = "requeued m1 billing consumer-lost; applied m1 biller;"
	const overwrite = "billing consumer-lost m1 after m2 by biller"
	for _, effect := range []history.Effect{history.Set, history.Upsert} {
		stories := []story{
			{name: "a later value", history: appliedOnce + "sent m2 key=1; applied m2 biller;" + again, want: overwrite},
			{name: "a later value, then its own", history: appliedOnce + "sent m2 key=1; applied m2 biller;" + again + again, want: overwrite},
			{name: "its own value", history: appliedOnce + again},
			{name: "an earlier value", history: "sent m2 key=1;" + appliedOnce + "applied m2 biller;" + again},
			{name: "another key", history: appliedOnce + "sent m2 key=2; applied m2 biller;" + again},
			{name: "another producer's key", history: appliedOnce + "sent m2 kiosk key=1; applied m2 biller;" + again},
			{name: "no key", history: "sent m1; sent m2; applied m1 biller; applied m2 biller;" + again},
			{name: "a late first effect is no repeat", history: "sent m1 key=1; sent m2 key=1; applied m2 biller; applied m1 biller"},
		}
		for i := range stories {
			stories[i].effect = effect
		}
		t.Run(effect.String(), func(t *testing.T) { checkStories(t, checkers.Idempotent, stories) })
	}
}

func TestARepeatIsBlamedOnWhatBroughtTheMessageBack(t *testing.T) {
	stories := []story{{
		name: "routed-twice", want: "billing routed-twice m1 by biller",
		history: "sent m1 to=billing,audit; applied m1 biller; applied m1 biller of=audit",
	}}
	for _, s := range []struct{ events, cause string }{
		{"resent m1 connection-lost; enqueued m1 billing", "resent"},
		{"requeued m1 billing requeued", "requeued"},
		{"restored m1 billing mirror-promoted", "mirror-promoted"},
		{"restored m1 billing node-restarted", "node-restarted"},
		{"enqueued m1 billing dead-lettered", "dead-letter-retry"},
	} {
		stories = append(stories, story{
			name: s.cause, history: appliedOnce + s.events + "; applied m1 biller", want: "billing " + s.cause + " m1 by biller",
		})
	}
	checkStories(t, checkers.Idempotent, stories)
}

func TestARepeatIsBlamedOnWhatTheBrokerLastDidWithIt(t *testing.T) {
	const requeued = "sent m1; enqueued m1 billing; delivered m1 biller; applied m1 biller; requeued m1 billing consumer-lost; "
	checkStories(t, checkers.Idempotent, []story{
		{
			name: "not on a late error in a handler whose channel is gone", want: "billing consumer-lost m1 by biller2",
			history: requeued + "errored m1 biller; delivered m1 biller2; applied m1 biller2",
		},
		{
			name: "but on a rejection since", want: "billing dead-letter-retry m1 by biller2",
			history: requeued + "delivered m1 biller2; errored m1 biller2; removed m1 billing rejected dead-lettered; " +
				"enqueued m1 billing dead-lettered; delivered m1 biller2; applied m1 biller2",
		},
	})
}
