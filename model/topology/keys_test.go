package topology

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func (k Keys) has(key string) bool {
	var trie topicNode
	trie.add(&Binding{RoutingKey: k.Text})
	return trie.match(nil, key, nil) != nil
}

// Every key of up to six words is tried, which is enough for two patterns of three.
func TestACommonKeyIsFoundWheneverThereIsOne(t *testing.T) {
	keys := []string{"", "a", "b"}
	for i := 1; len(keys[i]) < len("a.a.a.a.a.a"); i++ {
		keys = append(keys, keys[i]+".a", keys[i]+".b")
	}
	pattern := rapid.Map(rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b", "*", "#"}), 0, 3), func(words []string) Keys {
		return Keys{strings.Join(words, "."), true}
	})
	rapid.Check(t, func(t *rapid.T) {
		first, second := pattern.Draw(t, "first"), pattern.Draw(t, "second")
		inBoth := func(key string) bool { return first.has(key) && second.has(key) }
		key, found := commonKey([]Keys{first, second}, "z")
		if found != slices.ContainsFunc(keys, inBoth) || found && (!inBoth(key) || startsApart(first.Text, second.Text)) {
			t.Fatalf("got %q, %v", key, found)
		}
	})
}
