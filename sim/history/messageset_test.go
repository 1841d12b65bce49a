package history_test

import (
	"math/rand/v2"
	"testing"

	"github.com/warren/warren/sim/history"
)

func TestAMessageSetAgreesWithAMap(t *testing.T) {
	for seed := range uint64(100) {
		var set history.MessageSet
		model, random := map[history.MessageID]bool{}, rand.New(rand.NewPCG(seed, 0))
		least, span := random.IntN(1000), 1+random.IntN(5000)
		for range 50 {
			id := history.MessageID(least + random.IntN(span))
			if set.Add(id) == model[id] {
				t.Fatalf("seed %d: adding m%d reports %v", seed, id, model[id])
			}
			model[id] = true
		}
		for id := range history.MessageID(7000) {
			if set.Has(id) != model[id] {
				t.Fatalf("seed %d: Has(m%d) is %v", seed, id, !model[id])
			}
		}
	}
}
