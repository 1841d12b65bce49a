package topology

import (
	"reflect"
	"strings"

	"github.com/warren/warren/model/amqp"
)

var headersBindingArguments = map[string]valueCheck{"x-match": oneOf("all", "any", "all-with-x", "any-with-x")}

type headersMatcher struct {
	bindings []*Binding
	exact    bool
}

func (m *headersMatcher) add(b *Binding) { m.bindings = append(m.bindings, b) }

func (m *headersMatcher) match(into []*Binding, _ string, content *amqp.Content) []*Binding {
	for _, b := range m.bindings {
		if m.matches(b.Arguments, content.Headers) {
			into = append(into, b)
		}
	}
	return into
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
	mode, _ := pattern["x-match"].(string)
	mode, withX := strings.CutSuffix(mode, "-with-x")
	fields, matches := 0, 0
	for key, want := range pattern {
		if key == "x-match" || !withX && strings.HasPrefix(key, "x-") {
			continue
		}
		fields++
		// A field with no value asks only that the header be there.
		if got, present := headers[key]; present && (want == nil || m.same(want, got)) {
			matches++
		}
	}
	if mode == "any" {
		return matches > 0
	}
	return matches == fields
}
