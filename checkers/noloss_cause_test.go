package checkers_test

import (
	"testing"

	"github.com/warren/warren/checkers"
	"github.com/warren/warren/sim/history"
)

func TestAConsumersWordThatSomethingWasADuplicateIsNotTrusted(t *testing.T) {
	const (
		twoVersions = "sent m1 key=1; owed m1; sent m2 key=1; owed m2;"
		skipsStale  = "applied m2 biller; skipped m1 biller stale-version; removed m1 billing acked"
	)
	checkStories(t, checkers.NoLoss, []story{
		{name: "it had been applied", history: owedToBilling + "applied m1 biller; skipped m1 biller2 already-recorded"},
		{name: "it was applied from another branch", history: owedToBoth + "skipped m1 biller of=audit already-recorded; applied m1 biller"},
		{
			name: "it had only been claimed", want: "billing claimed-not-applied m1",
			history: owedToBilling + "skipped m1 biller claimed-not-applied; removed m1 billing acked",
		},
		{
			name: "another group had applied it", want: "billing already-recorded m1",
			history: owedToBoth + "applied m1 auditor; skipped m1 biller already-recorded; removed m1 billing acked",
		},
		{name: "a later value has replaced it", effect: history.Set, history: twoVersions + skipsStale},
		{name: "a later debit does not replace it", history: twoVersions + skipsStale, want: "billing stale-version m1"},
		{
			name: "the later value is of another key", effect: history.Set, want: "billing stale-version m1",
			history: "sent m1 key=1; owed m1; sent m2 key=2; owed m2;" + skipsStale,
		},
		{
			name: "the other value is an earlier one", effect: history.Set, want: "billing stale-version m2",
			history: twoVersions + "applied m1 biller; skipped m2 biller stale-version; removed m2 billing acked",
		},
	})
}

func TestALossIsBlamedOnWhatLastHappenedToTheCopy(t *testing.T) {
	var stories []story
	for _, s := range []struct{ events, cause string }{
		{"removed m1 billing expired", "expired"},
		{"removed m1 billing overflow", "overflow"},
		{"errored m1 biller poison; removed m1 billing rejected", "rejected"},
		{"removed m1 billing auto-ack; released m1 biller client-crashed", "auto-ack"},
		{"removed m1 billing acked", "acked-before-effect"},
		{"released m1 biller error-swallowed; removed m1 billing acked", "error-swallowed"},
		{"removed m1 billing unflushed outage", "unflushed"},
		{"removed m1 billing unflushed outage; restored m1 billing mirror-promoted; removed m1 billing expired", "expired"},
		{"removed m1 billing node-lost outage; left-behind m1 billing unsynced-mirror-promoted", "unsynced-mirror-promoted"},
		{"left-behind m1 billing unsynced-mirror-promoted; removed m1 billing partition-loser outage", "unsynced-mirror-promoted"},
	} {
		stories = append(stories, story{name: s.cause, history: owedToBilling + s.events, want: "billing " + s.cause + " m1"})
	}
	checkStories(t, checkers.NoLoss, stories)
}

func TestLossesAreGatheredByQueueAndCause(t *testing.T) {
	checkStories(t, checkers.NoLoss, []story{{
		name: "with the first as witness", want: "billing expired m2 x2; billing overflow m4; audit expired m1",
		history: `sent m1 to=audit; owed m1; sent m2; owed m2; sent m3; owed m3; sent m4; owed m4
			removed m4 billing overflow; removed m3 billing expired; removed m2 billing expired; removed m1 audit expired`,
	}})
}
