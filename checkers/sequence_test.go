package checkers

import "testing"

func TestASequenceKeepsItsItemsAcrossBlocks(t *testing.T) {
	var s sequence[int]
	for i := range 3*sequenceBlock + 1 {
		if s.add(i); s.len() != i+1 || s.at(i) != i || s.at(i/2) != i/2 {
			t.Fatalf("after adding %d: length %d, last %d, middle %d", i, s.len(), s.at(i), s.at(i/2))
		}
	}
}
