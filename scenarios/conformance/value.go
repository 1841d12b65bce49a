package conformance

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"
)

func unquote(word string) string {
	if len(word) >= 2 && word[0] == '"' && word[len(word)-1] == '"' {
		return word[1 : len(word)-1]
	}
	return word
}

// parseValue reads a table value, passing every string through rename.
func parseValue(text string, rename func(string) string) (any, error) {
	switch {
	case text == "true" || text == "false":
		return text == "true", nil
	case text == "void":
		return nil, nil
	case unquote(text) != text:
		return rename(unquote(text)), nil
	case strings.HasPrefix(text, "[") && strings.HasSuffix(text, "]"):
		items := []any{}
		for _, item := range strings.FieldsFunc(text[1:len(text)-1], func(r rune) bool { return r == ',' }) {
			v, err := parseValue(item, rename)
			if err != nil {
				return nil, err
			}
			items = append(items, v)
		}
		return items, nil
	}
	if kind, rest, typed := strings.Cut(text, ":"); typed {
		return parseTyped(kind, rest)
	}
	for _, kind := range []string{"i32", "i64"} {
		if n, err := parseTyped(kind, text); err == nil {
			return n, nil
		}
	}
	return rename(text), nil
}

func parseTyped(kind, text string) (any, error) {
	switch kind {
	case "i8":
		n, err := strconv.ParseInt(text, 10, 8)
		return int8(n), err
	case "i16":
		n, err := strconv.ParseInt(text, 10, 16)
		return int16(n), err
	case "i32":
		n, err := strconv.ParseInt(text, 10, 32)
		return int32(n), err
	case "i64":
		return strconv.ParseInt(text, 10, 64)
	case "f64":
		return strconv.ParseFloat(text, 64)
	}
	return nil, fmt.Errorf("unknown type %q", kind)
}

// formatValue writes a table value, passing every string through rename.
// Integers lose their width and timestamps their value.
func formatValue(value any, rename func(string) string) string {
	var parts []string
	switch v := value.(type) {
	case nil:
		return "void"
	case string:
		s := rename(v)
		if parsed, _ := parseValue(s, func(s string) string { return s }); s == "" || parsed != any(s) {
			return `"` + s + `"`
		}
		return s
	case float32, float64:
		return fmt.Sprintf("f64:%v", v)
	case time.Time:
		return "timestamp"
	case []any:
		for _, item := range v {
			parts = append(parts, formatValue(item, rename))
		}
		return "[" + strings.Join(parts, ",") + "]"
	case amqp.Table:
		for _, key := range slices.Sorted(maps.Keys(v)) {
			if _, isTime := v[key].(time.Time); !isTime {
				parts = append(parts, key+"="+formatValue(v[key], rename))
			}
		}
		return "{" + strings.Join(parts, ",") + "}"
	}
	return fmt.Sprint(value)
}
