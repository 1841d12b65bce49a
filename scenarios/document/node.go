// Package document is YAML and JSON as one tree that remembers where each value was written, so that
// files can be merged, changed by path and decoded, and every error can name a file and a line.
// It must know nothing of what a scenario means.
package document

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Kind is the shape of a Node.
type Kind uint8

// The shapes.
const (
	Null Kind = iota
	Scalar
	List
	Map
)

// Position is where something was written. Line is zero if the source has no lines.
type Position struct {
	Source string
	Line   int
}

func (p Position) String() string {
	if p.Line == 0 {
		return p.Source
	}
	return fmt.Sprintf("%s:%d", p.Source, p.Line)
}

// Errorf returns an error that starts with the position.
func (p Position) Errorf(format string, args ...any) error {
	return fmt.Errorf("%s: %s", p, fmt.Sprintf(format, args...))
}

// Node is a value. Its methods that only read also work on nil, which is an absent value.
type Node struct {
	Position
	Kind   Kind
	Text   string
	Quoted bool // the scalar is a string whatever it looks like
	Items  []*Node
	Fields []Field
}

// Field is one key of a map.
type Field struct {
	Position
	Key   string
	Value *Node
}

// NewString returns a string scalar.
func NewString(at Position, text string) *Node {
	return &Node{Position: at, Kind: Scalar, Text: text, Quoted: true}
}

// Get returns a map's value for a key, or nil.
func (n *Node) Get(key string) *Node {
	if n != nil {
		for _, field := range n.Fields {
			if field.Key == key {
				return field.Value
			}
		}
	}
	return nil
}

// String returns a scalar's text, or "".
func (n *Node) String() string {
	if n == nil {
		return ""
	}
	return n.Text
}

// Is reports whether a node is that boolean, in any spelling that the decoder takes.
func (n *Node) Is(value bool) bool {
	written, isBool := booleans[strings.ToLower(n.String())]
	return isBool && written == value
}

var booleans = map[string]bool{"true": true, "yes": true, "on": true, "false": false, "no": false, "off": false}

// Elements returns a list's items, or none.
func (n *Node) Elements() []*Node {
	if n == nil {
		return nil
	}
	return n.Items
}

// At returns where the value under a path of keys was written, or as much of the path as is there.
func (n *Node) At(keys ...string) Position {
	for _, key := range keys {
		if n.Get(key) == nil {
			break
		}
		n = n.Get(key)
	}
	return n.Position
}

// Put gives a map's key a value.
func (n *Node) Put(key string, value *Node) {
	field := Field{value.Position, key, value}
	if i := slices.IndexFunc(n.Fields, func(f Field) bool { return f.Key == key }); i >= 0 {
		n.Fields[i] = field
	} else {
		n.Fields = append(n.Fields, field)
	}
}

// Clone returns a copy that shares nothing.
func (n *Node) Clone() *Node {
	clone := &Node{n.Position, n.Kind, n.Text, n.Quoted, slices.Clone(n.Items), slices.Clone(n.Fields)}
	for i, item := range n.Items {
		clone.Items[i] = item.Clone()
	}
	for i := range n.Fields {
		clone.Fields[i].Value = n.Fields[i].Value.Clone()
	}
	return clone
}

// Keep removes the fields of a map that do not pass a test.
func (n *Node) Keep(passes func(Field) bool) {
	if n != nil {
		n.Fields = slices.DeleteFunc(n.Fields, func(f Field) bool { return !passes(f) })
	}
}

// Suggest returns a clause that offers the known name nearest to a wrong one, or "" if none is known.
func Suggest(wrong string, known []string) string {
	const longest = 256 // RabbitMQ's limit on a name; the distance costs the product of both lengths
	if len(known) == 0 || len(wrong) > longest {
		return ""
	}
	distance := func(name string) int {
		return levenshtein.ComputeDistance(strings.ToLower(wrong), strings.ToLower(name))
	}
	return fmt.Sprintf("; did you mean %q?", slices.MinFunc(known, func(a, b string) int { return distance(a) - distance(b) }))
}

// keySet refuses a key that a map has twice, since either value could be the one meant.
type keySet map[string]Position

func (s keySet) add(field Field) error {
	if first, repeated := s[field.Key]; repeated {
		return field.Errorf("key %q is given twice (first on line %d)", field.Key, first.Line)
	}
	if len(s) >= maxKeys {
		return field.Errorf("a map can have at most %d keys", maxKeys)
	}
	s[field.Key] = field.Position
	return nil
}
