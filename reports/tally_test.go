package reports

import (
	"slices"
	"testing"

	"github.com/warren/warren/checkers"
	"github.com/warren/warren/sim/history"
)

func tallied(runs ...*Run) *Result {
	tally := NewTally()
	for _, run := range runs {
		run.Meter = NewMeter(oneQueue)
		tally.Add(run)
	}
	return tally.Result(Brief{}, nil)
}

func losing(seed uint64, message history.MessageID) *Run {
	return &Run{Seed: seed, Digest: 7, Violations: []checkers.Violation{
		{Property: checkers.NoLoss, Queue: 1, Cause: history.Expired, Message: message, Count: 2},
	}}
}

func TestTheLowestSeedIsTheWitnessInAnyOrder(t *testing.T) {
	forwards, backwards := tallied(losing(1, 10), losing(2, 20), losing(3, 30)), tallied(losing(3, 30), losing(1, 10), losing(2, 20))
	for _, r := range []*Result{forwards, backwards} {
		if v := r.Violations[0]; v.Message != "m10" || v.Count != 6 || !slices.Equal(v.Seeds, []uint64{1, 2, 3}) || r.Digest != forwards.Digest {
			t.Errorf("got %+v", v)
		}
	}
}

func TestAnUnfinishedSeedIsNeverAPassAndHidesNoFailure(t *testing.T) {
	for _, unfinished := range []*Run{{Seed: 2, Bug: "nil map"}, {Seed: 2, CutShort: "ran out"}} {
		if r := tallied(&Run{Seed: 1}, unfinished); r.Verdict != Unknown || r.Outcome() != Undecided || r.Seeds != 2 {
			t.Errorf("beside a pass: %s", r.Text(Stories))
		}
		if r := tallied(losing(1, 1), unfinished); r.Verdict != Fail || r.Outcome() != Unexpected {
			t.Errorf("beside a failure: %s", r.Text(Stories))
		}
	}
}
