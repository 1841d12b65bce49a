package deque_test

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/warren/warren/sim/deque"
)

func TestADequeAgreesWithASlice(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var d deque.Deque[int]
		var model []int
		last, most := 0, rapid.SampledFrom([]int{9, 3000}).Draw(t, "most") // the second takes it over several blocks
		t.Repeat(map[string]func(*rapid.T){
			"push": func(t *rapid.T) {
				for range rapid.IntRange(1, most).Draw(t, "count") {
					last++
					d.Push(last)
					model = append(model, last)
				}
			},
			"pop": func(t *rapid.T) {
				for range rapid.IntRange(0, len(model)).Draw(t, "count") {
					if got := d.Pop(); got != model[0] {
						t.Fatalf("popped %d, want %d", got, model[0])
					}
					model = model[1:]
				}
			},
			"truncate": func(t *rapid.T) {
				model = model[:len(model)-rapid.IntRange(0, len(model)).Draw(t, "count")]
				d.Truncate(len(model))
			},
			"delete": func(t *rapid.T) {
				every := rapid.IntRange(2, 5).Draw(t, "every")
				d.DeleteFunc(func(n *int) bool { return *n%every == 0 })
				model = slices.DeleteFunc(model, func(n int) bool { return n%every == 0 })
			},
			"clone": func(*rapid.T) {
				old := d
				d = old.Clone()
				for item := range old.All() {
					*item = 0
				}
			},
			"": func(t *rapid.T) {
				var got []int
				for item := range d.All() {
					got = append(got, *item)
				}
				if !slices.Equal(got, model) || d.Len() != len(model) {
					t.Fatalf("holds %v with length %d, want %v", got, d.Len(), model)
				}
			},
		})
	})
}
