package document

import (
	"bytes"
	"errors"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// ParseYAML reads one YAML document. An empty one is Null.
func ParseYAML(source string, data []byte) (*Node, error) {
	if err := checkLength(source, data, yamlMarks); err != nil {
		return nil, err
	}
	decoder, size := yaml.NewDecoder(bytes.NewReader(data)), expansion{source: source}
	root := &Node{Position: Position{Source: source, Line: 1}}
	for {
		var parsed yaml.Node
		switch err := decoder.Decode(&parsed); {
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil:
			return nil, yamlError(source, err)
		}
		if err := size.add(parsed.Content[0], 0); err != nil {
			return nil, err
		}
		next, err := fromYAML(source, parsed.Content[0])
		switch {
		case err != nil:
			return nil, err
		case root.Kind == Null:
			root = next
		case next.Kind != Null:
			return nil, next.Errorf("a second YAML document starts here; a file holds one")
		}
	}
}

var yamlErrorPattern = regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)$`)

func yamlError(source string, err error) error {
	parts := yamlErrorPattern.FindStringSubmatch(err.Error())
	line, _ := strconv.Atoi(parts[1])
	hint := ""
	switch problem := parts[2]; {
	case strings.Contains(problem, "cannot start any token"):
		hint = " (indent with spaces, not tabs, and quote a value that starts with @, % or `)"
	case strings.Contains(problem, "mapping values are not allowed"):
		hint = " (look here and just above for wrong indentation, or a colon with no plain space after it)"
	case strings.Contains(problem, "alphabetic or numeric character"):
		hint = " (quote a value that starts with * or &)"
	case strings.Contains(problem, "UTF-8"):
		hint = " (save the file as UTF-8)"
	}
	return Position{source, max(line, 1)}.Errorf("not valid YAML: %s%s", parts[2], hint)
}

var plainTags = []string{"", "!!null", "!!bool", "!!int", "!!float", "!!str", "!!timestamp", "!!merge", "!!seq", "!!map"}

func fromYAML(source string, from *yaml.Node) (*Node, error) {
	n := &Node{Position: Position{source, from.Line}}
	if !slices.Contains(plainTags, from.Tag) {
		return nil, n.Errorf("Warren does not know the YAML tag %s; quote a value that starts with !", from.Tag)
	}
	switch from.Kind {
	case yaml.AliasNode:
		return fromYAML(source, from.Alias)
	case yaml.ScalarNode:
		if from.Tag != "!!null" {
			n.Kind, n.Text, n.Quoted = Scalar, from.Value, from.Tag == "!!str"
		}
	case yaml.SequenceNode:
		n.Kind = List
		for _, item := range from.Content {
			converted, err := fromYAML(source, item)
			if err != nil {
				return nil, err
			}
			n.Items = append(n.Items, converted)
		}
	case yaml.MappingNode:
		n.Kind = Map
		return n, n.addFields(from.Content)
	}
	return n, nil
}

// addFields takes keys and values in turn.
func (n *Node) addFields(content []*yaml.Node) error {
	seen := keySet{}
	var merged []*Node
	for i := 0; i < len(content); i += 2 {
		value, err := fromYAML(n.Source, content[i+1])
		if err != nil {
			return err
		}
		field := Field{Position{n.Source, content[i].Line}, content[i].Value, value}
		switch {
		case content[i].Tag == "!!merge" && value.Kind == List:
			merged = append(merged, value.Items...)
		case content[i].Tag == "!!merge":
			merged = append(merged, value)
		case content[i].Kind != yaml.ScalarNode:
			return field.Errorf("a key must be plain text")
		default:
			if err := seen.add(field); err != nil {
				return err
			}
			n.Fields = append(n.Fields, field)
		}
	}
	return n.merge(merged, seen)
}

// merge adds the keys of other maps, where it has none of that name.
func (n *Node) merge(bases []*Node, seen keySet) error {
	for _, base := range bases {
		if base.Kind != Map {
			return base.Errorf("<< takes a map or a list of maps, as in <<: *name")
		}
		for _, field := range base.Fields {
			if _, has := seen[field.Key]; has {
				continue
			}
			if err := seen.add(field); err != nil {
				return err
			}
			n.Fields = append(n.Fields, field)
		}
	}
	return nil
}

// YAML writes a map so that ParseYAML reads the same values back, with one line for each entry of a list.
func (n *Node) YAML() ([]byte, error) {
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	err := errors.Join(encoder.Encode(n.toYAML(0)), encoder.Close())
	return out.Bytes(), err
}

func (n *Node) toYAML(depth int) *yaml.Node {
	out := &yaml.Node{Kind: yaml.ScalarNode, Value: n.Text}
	switch n.Kind {
	case Null:
		out.Value = "null"
	case Scalar:
		if n.Quoted {
			out.Tag = "!!str"
		}
	case List:
		out.Kind = yaml.SequenceNode
		for _, item := range n.Items {
			out.Content = append(out.Content, item.toYAML(depth+1))
		}
	case Map:
		out.Kind = yaml.MappingNode
		for _, field := range n.Fields {
			out.Content = append(out.Content, NewString(field.Position, field.Key).toYAML(depth), field.Value.toYAML(depth+1))
		}
	}
	if depth >= 2 && n.Kind >= List {
		out.Style = yaml.FlowStyle
	}
	return out
}
