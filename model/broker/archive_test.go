package broker

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/warren/warren/model/queue"
)

func TestAnArchiveAgreesWithASlice(t *testing.T) {
	anyEntry := rapid.Make[queue.Entry]()
	rapid.Check(t, func(t *rapid.T) {
		var a archive
		var model []queue.Entry
		seq := rapid.Uint64Range(0, 1<<62).Draw(t, "first")
		t.Repeat(map[string]func(*rapid.T){
			"add": func(t *rapid.T) {
				kinds, gap := rapid.SliceOfN(anyEntry, 1, 3).Draw(t, "kinds"), rapid.Uint64Range(1, 100).Draw(t, "gap")
				for i := range rapid.IntRange(1, 2*mostRecent).Draw(t, "count") {
					entry := kinds[i%len(kinds)]
					seq += gap
					entry.Seq = seq
					a.add(&entry)
					model = append(model, entry)
				}
			},
			"remove": func(t *rapid.T) {
				from := seq - rapid.Uint64Range(0, 3000).Draw(t, "back")
				if len(model) > 0 && rapid.Bool().Draw(t, "oldest") {
					from = model[0].Seq
				}
				for i := range rapid.Uint64Range(1, 300).Draw(t, "count") {
					at := slices.IndexFunc(model, func(e queue.Entry) bool { return e.Seq == from+i })
					if a.has(from+i) != (at >= 0) {
						t.Fatalf("has(%d) is %v", from+i, at < 0)
					}
					if a.remove(from + i); at >= 0 {
						model = slices.Delete(model, at, at+1)
					}
				}
			},
			"": func(t *rapid.T) {
				if got := a.values(); !slices.Equal(got, model) || a.len() != len(model) {
					t.Fatalf("holds %v with length %d, want %v", got, a.len(), model)
				}
			},
		})
	})
}
