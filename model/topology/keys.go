package topology

import (
	"fmt"
	"slices"
	"strings"
)

// Keys is a set of routing keys: one, or all that match a topic pattern.
type Keys struct {
	Text      string
	IsPattern bool
}

// AnyKey is every routing key.
var AnyKey = Keys{"#", true}

// keys returns the routing keys that a binding of the exchange lets through.
func (x *Exchange) keys(b *Binding) Keys {
	switch x.RoutesAs() {
	case "direct":
		return Keys{Text: b.RoutingKey}
	case "topic":
		return Keys{b.RoutingKey, slices.ContainsFunc(topicWords(b.RoutingKey), isWildcard)}
	}
	return AnyKey
}

func isWildcard(word string) bool { return word == "*" || word == "#" }

// Example returns one of the keys, with the filler wherever any word will do.
func (k Keys) Example(filler string) string {
	key, _ := commonKey([]Keys{k}, filler)
	return key
}

// startsApart is a quick test that spares most pairs of keys the search: they differ in a word before any "#".
func startsApart(a, b string) bool {
	for a != "" && b != "" {
		var first, second string
		first, a, _ = strings.Cut(a, ".")
		second, b, _ = strings.Cut(b, ".")
		switch {
		case first == "#" || second == "#":
			return false
		case first != second && first != "*" && second != "*":
			return true
		}
	}
	return false
}

// commonKey returns a key that is in all the sets, with the filler wherever any word will do.
func commonKey(sets []Keys, filler string) (string, bool) {
	sets = slices.DeleteFunc(slices.Clone(sets), func(k Keys) bool { return k == AnyKey })
	if len(sets) == 0 {
		return filler, true
	}
	search := keySearch{sets: sets, filler: filler, tried: map[string]bool{}}
	for _, k := range sets {
		search.words = append(search.words, topicWords(k.Text))
	}
	words, found := search.from(make([]int, len(sets)), true)
	return strings.Join(words, "."), found
}

// keySearch reads several patterns side by side.
type keySearch struct {
	sets   []Keys
	words  [][]string
	filler string
	tried  map[string]bool
}

// from returns words that complete every pattern from its position. Once, if mayIdle, it spends a word on nothing
// but "#", so that an example has a filler to vary.
func (s *keySearch) from(at []int, mayIdle bool) ([]string, bool) {
	const mostStates = 10_000 // the product of many patterns' lengths has no other bound
	state := fmt.Sprint(at, mayIdle)
	if s.tried[state] || len(s.tried) > mostStates {
		return nil, false
	}
	s.tried[state] = true
	word, next, fixed, agree := s.filler, slices.Clone(at), false, true
	var hashes []int
	ended := 0
	for i, words := range s.words {
		switch {
		case at[i] == len(words):
			ended++
		case s.sets[i].IsPattern && words[at[i]] == "#":
			hashes = append(hashes, i)
		case s.sets[i].IsPattern && words[at[i]] == "*":
			next[i]++
		default:
			agree = agree && (!fixed || word == words[at[i]])
			word, fixed = words[at[i]], true
			next[i]++
		}
	}
	if ended == len(at) {
		return nil, true
	}
	if ended == 0 && agree {
		if rest, found := s.from(next, mayIdle && len(hashes) < len(at)); found {
			return append([]string{word}, rest...), true
		}
	}
	for _, i := range hashes {
		past := slices.Clone(at)
		past[i]++
		if rest, found := s.from(past, mayIdle); found {
			return rest, true
		}
	}
	return nil, false
}
