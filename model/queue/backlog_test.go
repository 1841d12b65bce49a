package queue

import (
	"slices"
	"testing"

	"pgregory.net/rapid"
)

// Entries are drawn by reflection, so a field that packing leaves out fails this.
func TestABacklogAgreesWithASlice(t *testing.T) {
	anyEntries := rapid.SliceOfN(rapid.Make[Entry](), 1, 3)
	rapid.Check(t, func(t *rapid.T) {
		var b backlog
		var model []Entry
		var seq uint64
		t.Repeat(map[string]func(*rapid.T){
			"push": func(t *rapid.T) {
				kinds := anyEntries.Draw(t, "kinds")
				for i := range rapid.SampledFrom([]int{1, packSize - 1, packSize, mostInFront, 1500}).Draw(t, "count") {
					entry := kinds[i%len(kinds)]
					seq++
					entry.Seq += seq
					b.push(&entry)
					model = append(model, entry)
				}
			},
			"drop": func(t *rapid.T) {
				for range len(model) - rapid.IntRange(0, len(model)).Draw(t, "left") {
					if *b.oldest() != model[0] {
						t.Fatalf("the oldest is %v, want %v", *b.oldest(), model[0])
					}
					b.dropOldest()
					model = model[1:]
				}
			},
			"clone": func(*rapid.T) {
				old := b
				b = old.clone()
				for old.push(&Entry{}); !old.isEmpty(); {
					old.dropOldest()
				}
			},
			"": func(t *rapid.T) {
				var got []Entry
				b.each(func(entry *Entry) { got = append(got, *entry) })
				if !slices.Equal(got, model) || b.isEmpty() != (len(model) == 0) {
					t.Fatalf("holds %v, want %v", got, model)
				}
			},
		})
	})
}
