package document

import (
	"bytes"
	"errors"
	"io"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// ParseYAML reads one YAML document. An empty one is Null.
func ParseYAML(source string, data []byte) (*Node, error) {
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	root := &Node{Position: Position{Source: source, Line: 1}}
	for {
		var parsed yaml.Node
		switch err := decoder.Decode(&parsed); {
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil:
			return nil, yamlError(source, err)
		}
		next, err := (&yamlConverter{source: source}).convert(parsed.Content[0], 0)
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
	if strings.Contains(parts[2], "cannot start any token") {
		hint = " (indent with spaces, not tabs, and quote a value that starts with @, % or `)"
	}
	return Position{source, max(line, 1)}.Errorf("not valid YAML: %s%s", parts[2], hint)
}

type yamlConverter struct {
	source string
	nodes  int
}

func (c *yamlConverter) convert(from *yaml.Node, depth int) (*Node, error) {
	n := &Node{Position: Position{c.source, from.Line}}
	if c.nodes++; depth > maxDepth || c.nodes > maxNodes {
		return nil, n.Errorf("with its aliases expanded, this is over %d levels deep or %d values long", maxDepth, maxNodes)
	}
	switch from.Kind {
	case yaml.AliasNode:
		return c.convert(from.Alias, depth+1)
	case yaml.ScalarNode:
		if from.Tag != "!!null" {
			n.Kind, n.Text, n.Quoted = Scalar, from.Value, from.Tag == "!!str"
		}
	case yaml.SequenceNode:
		n.Kind = List
		for _, item := range from.Content {
			converted, err := c.convert(item, depth+1)
			if err != nil {
				return nil, err
			}
			n.Items = append(n.Items, converted)
		}
	case yaml.MappingNode:
		n.Kind = Map
		return n, c.convertFields(n, from.Content, depth)
	}
	return n, nil
}

func (c *yamlConverter) convertFields(into *Node, content []*yaml.Node, depth int) error {
	seen := keySet{}
	var merged []*Node
	for i := 0; i < len(content); i += 2 {
		value, err := c.convert(content[i+1], depth+1)
		if err != nil {
			return err
		}
		field := Field{Position{c.source, content[i].Line}, content[i].Value, value}
		switch {
		case content[i].Tag == "!!merge":
			merged = append(append(merged, value), value.Items...)
		case content[i].Kind != yaml.ScalarNode:
			return field.Errorf("a key must be plain text")
		default:
			if err := seen.add(field); err != nil {
				return err
			}
			into.Fields = append(into.Fields, field)
		}
	}
	for _, base := range merged {
		for _, field := range base.Fields {
			if seen.add(field) == nil {
				into.Fields = append(into.Fields, field)
			}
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
