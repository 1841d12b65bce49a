package checkers_test

import (
	"math/rand/v2"
	"testing"

	"github.com/warren/warren/checkers"
	"github.com/warren/warren/sim/history"
)

func TestAStreamsBacklogIsWhatItsSlowestGroupHasYetToApply(t *testing.T) {
	const groups = 3
	cast := &history.Cast{Queues: []string{"", "log"}}
	for i := range groups {
		cast.Groups = append(cast.Groups, history.Group{Queue: 1, Stream: true})
		cast.Clients = append(cast.Clients, history.Client{Group: i})
	}
	for seed := range uint64(50) {
		gauge, random := &checkers.NewGauges(cast)[1], rand.New(rand.NewPCG(seed, 0))
		var held []*[groups]bool // who has applied each, from the oldest
		oldest := history.MessageID(1)
		for step := range 200 {
			e := history.Event{Queue: 1}
			switch choice := random.IntN(10); {
			case choice == 0 || len(held) == 0:
				e.Kind, e.Message, held = history.Enqueued, oldest+history.MessageID(len(held)), append(held, new([groups]bool))
			case choice == 1:
				e.Kind, e.Message, held, oldest = history.Removed, oldest, held[1:], oldest+1
			default:
				i, group := random.IntN(len(held)), random.IntN(groups)
				e.Kind, e.Message, e.Client, held[i][group] = history.Applied, oldest+history.MessageID(i), history.ClientID(group), true
			}
			var want int64
			for group := range groups {
				var left int64
				for _, applied := range held {
					if !applied[group] {
						left++
					}
				}
				want = max(want, left)
			}
			if gauge.Follow(&e); gauge.Level() != want {
				t.Fatalf("seed %d, step %d: level %d, want %d", seed, step, gauge.Level(), want)
			}
		}
	}
}
