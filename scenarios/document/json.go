package document

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// ParseJSON reads one JSON value.
func ParseJSON(source string, data []byte) (*Node, error) {
	if err := checkLength(source, data, jsonMarks); err != nil {
		return nil, err
	}
	data, _, err := transform.Bytes(transform.Chain(unicode.BOMOverride(transform.Nop), encoding.UTF8Validator), data)
	p := &jsonParser{source: source, data: data, line: 1, decoder: json.NewDecoder(bytes.NewReader(data))}
	if err != nil {
		return nil, p.positionOf(int64(len(data))).Errorf("this is not UTF-8; save the file as UTF-8")
	}
	// Tokens alone would accept some malformed files, and place their errors badly.
	if syntax, bad := errors.AsType[*json.SyntaxError](json.Unmarshal(data, new(json.RawMessage))); bad {
		hint := ""
		if before := bytes.TrimSpace(data[:max(syntax.Offset-1, 0)]); bytes.HasSuffix(before, []byte(",")) &&
			bytes.ContainsAny(data[syntax.Offset-1:syntax.Offset], "]}") {
			hint = " (JSON allows no comma after the last item)"
		}
		return nil, p.positionOf(max(syntax.Offset-1, 0)).Errorf("not valid JSON: %v%s", syntax, hint)
	}
	p.decoder.UseNumber()
	return p.value(0)
}

type jsonParser struct {
	source  string
	data    []byte
	decoder *json.Decoder
	counted int64 // the offset up to which line is right
	line    int
}

func (p *jsonParser) positionOf(offset int64) Position {
	p.line += bytes.Count(p.data[p.counted:offset], []byte("\n"))
	p.counted = offset
	return Position{p.source, p.line}
}

func (p *jsonParser) value(depth int) (*Node, error) {
	token, err := p.decoder.Token()
	n := &Node{Position: p.positionOf(p.decoder.InputOffset())}
	if err != nil {
		return nil, n.Errorf("not valid JSON: %v", err)
	}
	if depth > maxDepth {
		return nil, n.Errorf("this is over %d levels deep", maxDepth)
	}
	switch token := token.(type) {
	case nil:
	case json.Delim:
		return n, p.container(n, token == '{', depth)
	case string:
		n.Kind, n.Text, n.Quoted = Scalar, token, true
	default:
		n.Kind, n.Text = Scalar, fmt.Sprint(token)
	}
	return n, nil
}

func (p *jsonParser) container(n *Node, isMap bool, depth int) error {
	n.Kind = List
	if isMap {
		n.Kind = Map
	}
	seen := keySet{}
	for p.decoder.More() {
		item, err := p.value(depth + 1)
		if err != nil {
			return err
		}
		if !isMap {
			n.Items = append(n.Items, item)
			continue
		}
		field := Field{Position: item.Position, Key: item.Text}
		if field.Value, err = p.value(depth + 1); err != nil {
			return err
		}
		if err := seen.add(field); err != nil {
			return err
		}
		n.Fields = append(n.Fields, field)
	}
	_, err := p.decoder.Token()
	return err
}
