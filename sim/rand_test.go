package sim_test

import (
	"math"
	"math/bits"
	"testing"
	"time"

	"github.com/warren/warren/sim"
)

const draws = 100_000

func expectShare(t *testing.T, what string, count int, want float64) {
	t.Helper()
	if got := float64(count) / draws; math.Abs(got-want) > 0.005 {
		t.Errorf("%s in %.4f of draws, want %.4f", what, got, want)
	}
}

// A change to these values changes what every recorded seed replays.
func TestStreamsDrawTheSameValuesEverywhere(t *testing.T) {
	var splitMix sim.Rand
	r := sim.NewKernel(17).Stream("link a to b")
	fork := r.Fork(3)
	got := [...]uint64{splitMix.Uint64(), r.Uint64(), fork.Uint64(), uint64(r.Between(0, time.Second)), uint64(r.Exponential(time.Second))}
	if want := [...]uint64{0xe220a8397b1dcdaf, 0x52bf1359a01079dd, 0x3c6ce9153d665d79, 98796369, 2234945132}; got != want {
		t.Errorf("got %#x, want %#x", got, want)
	}
}

func TestDrawingFromOneStreamLeavesTheOthersAlone(t *testing.T) {
	kernel := sim.NewKernel(1)
	before, other := kernel.Stream("a"), kernel.Stream("b")
	fork := before.Fork(1)
	other.Uint64()
	fork.Uint64()
	if after := kernel.Stream("a"); after.Uint64() != before.Uint64() {
		t.Error("stream a has moved")
	}
}

func TestNeighbouringNamesSeedsAndForksAreUnrelated(t *testing.T) {
	base := sim.NewRand(1, "n1")
	for what, pair := range map[string][2]sim.Rand{
		"names": {base, sim.NewRand(1, "n2")}, "seeds": {base, sim.NewRand(2, "n1")},
		"forks": {base.Fork(0), base.Fork(1)}, "a stream and its fork": {base, base.Fork(0)},
	} {
		differing := 0
		for range draws {
			differing += bits.OnesCount64(pair[0].Uint64() ^ pair[1].Uint64())
		}
		expectShare(t, what+" differ", differing/64, 0.5)
	}
}

func TestExponentialHasItsMeanAndItsShape(t *testing.T) {
	r := sim.NewRand(1, "exponential")
	var sum sim.Time
	above := map[sim.Time]int{time.Second / 10: 0, time.Second / 2: 0, time.Second: 0, 3 * time.Second / 2: 0, 4 * time.Second: 0}
	for range draws {
		drawn := r.Exponential(time.Second)
		sum += drawn
		for bound := range above {
			if drawn > bound {
				above[bound]++
			}
		}
	}
	expectBetween(t, "the mean", sum/draws, 990*time.Millisecond, 1010*time.Millisecond)
	for bound, count := range above {
		expectShare(t, "above "+bound.String(), count, math.Exp(-bound.Seconds()))
	}
}

func TestEachOutcomeGetsItsShareOfDraws(t *testing.T) {
	r := sim.NewRand(1, "shares")
	counts := map[any]int{}
	for range draws {
		order := []byte("abc")
		sim.Shuffle(&r, order)
		counts[string(order)]++
		counts[r.Between(5, 7)]++
		counts[[...]bool{r.Hits(0), r.Hits(sim.Certain / 4), r.Hits(sim.Certain)}]++
	}
	for _, order := range []string{"abc", "acb", "bac", "bca", "cab", "cba"} {
		expectShare(t, order, counts[order], 1.0/6)
	}
	for _, drawn := range []sim.Time{5, 6, 7} {
		expectShare(t, drawn.String(), counts[drawn], 1.0/3)
	}
	expectShare(t, "a hit", counts[[...]bool{false, true, true}], 0.25)
	expectShare(t, "a miss", counts[[...]bool{false, false, true}], 0.75)
}
