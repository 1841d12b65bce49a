package document

import (
	"bytes"

	"go.yaml.in/yaml/v3"
)

// Limits on a document, far above real use. Those on values and bytes hold with aliases expanded too.
const (
	MaxBytes  = 64 << 20
	maxValues = 2_000_000
	maxDepth  = 64
	maxKeys   = 10_000 // of one map, which is searched in order
)

// The punctuation that can open a value.
const (
	jsonMarks = ",[{"
	yamlMarks = ",[{:-?"
)

// checkLength counts marks before any parsing, since a parser takes hundreds of bytes for a value that is written in two.
func checkLength(source string, data []byte, marks string) error {
	count := 0
	for _, mark := range []byte(marks) {
		count += bytes.Count(data, []byte{mark})
	}
	if count > maxValues {
		return Position{Source: source}.Errorf("this is too long: it has over %d of the marks %s that can open a value", maxValues, marks)
	}
	return nil
}

// expansion is the size of a YAML document with its aliases written out.
type expansion struct {
	source        string
	values, bytes int
}

// add builds nothing, so that a file that is refused costs no memory.
func (e *expansion) add(n *yaml.Node, depth int) error {
	at := Position{e.source, n.Line}
	switch e.values, e.bytes = e.values+1, e.bytes+len(n.Value); {
	case depth > maxDepth:
		return at.Errorf("this is over %d levels deep, or an alias refers to itself", maxDepth)
	case e.values > maxValues || e.bytes > MaxBytes:
		return at.Errorf("with its aliases expanded, this is over %d keys and values, or %d MiB", maxValues, MaxBytes>>20)
	case n.Kind == yaml.AliasNode:
		return e.add(n.Alias, depth+1)
	}
	for _, inner := range n.Content {
		if err := e.add(inner, depth+1); err != nil {
			return err
		}
	}
	return nil
}
