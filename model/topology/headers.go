package topology

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/warren/warren/model/amqp"
)

var headersBindingArguments = map[string]valueCheck{"x-match": oneOf("all", "any", "all-with-x", "any-with-x")}

// headersMatcher files each binding under one text that a message must have to match it, if there is one.
type headersMatcher struct {
	bindings []*Binding
	needing  map[textHeader][]int // indexes of those
	unfiled  []int
	exact    bool
}

type textHeader struct{ name, value string }

func (m *headersMatcher) add(b *Binding) {
	index := len(m.bindings)
	m.bindings = append(m.bindings, b)
	needs := neededTexts(b.Arguments)
	if len(needs) == 0 {
		m.unfiled = append(m.unfiled, index)
		return
	}
	if m.needing == nil {
		m.needing = map[textHeader][]int{}
	}
	rarest := slices.MinFunc(needs, func(a, b textHeader) int { return len(m.needing[a]) - len(m.needing[b]) })
	m.needing[rarest] = append(m.needing[rarest], index)
}

func neededTexts(pattern amqp.Table) (needs []textHeader) {
	wantsOne, withX := matchMode(pattern)
	for _, name := range slices.Sorted(maps.Keys(pattern)) {
		if value, isText := bare(pattern[name]).(string); isText && !wantsOne && isCompared(name, withX) {
			needs = append(needs, textHeader{name, value})
		}
	}
	return needs
}

func (m *headersMatcher) match(into []*Binding, _ string, content *amqp.Content) []*Binding {
	candidates := slices.Clone(m.unfiled)
	for name, header := range content.Headers {
		if value, isText := bare(header).(string); isText {
			candidates = append(candidates, m.needing[textHeader{name, value}]...)
		}
	}
	slices.Sort(candidates)
	for _, i := range candidates {
		if b := m.bindings[i]; m.matches(b.Arguments, content.Headers) {
			into = append(into, b)
		}
	}
	return into
}

func matchMode(pattern amqp.Table) (wantsOne, withX bool) {
	mode, _ := pattern["x-match"].(string)
	mode, withX = strings.CutSuffix(mode, "-with-x")
	return mode == "any", withX
}

func isCompared(name string, withX bool) bool {
	return name != "x-match" && (withX || !strings.HasPrefix(name, "x-"))
}

// bare drops the type that AMQP gives a value, and RabbitMQ does not compare.
func bare(value any) any {
	switch value := value.(type) {
	case []byte:
		return string(value)
	case amqp.Timestamp:
		return int64(value)
	}
	return amqp.Widen(value)
}

// same takes 2 and 2.0 for equal, unless the matcher is exact.
func (m *headersMatcher) same(a, b any) bool {
	a, b = bare(a), bare(b)
	isFloatOf := func(x, y any) bool {
		whole, isWhole := y.(int64)
		return isWhole && x == float64(whole)
	}
	return reflect.DeepEqual(a, b) || !m.exact && (isFloatOf(a, b) || isFloatOf(b, a))
}

func (m *headersMatcher) matches(pattern, headers amqp.Table) bool {
	wantsOne, withX := matchMode(pattern)
	fields, matches := 0, 0
	for key, want := range pattern {
		if !isCompared(key, withX) {
			continue
		}
		fields++
		// A field with no value asks only that the header be there.
		if got, present := headers[key]; present && (want == nil || m.same(want, got)) {
			matches++
		}
	}
	if wantsOne {
		return matches > 0
	}
	return matches == fields
}
