package broker_test

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/warren/warren/model/amqp"
)

// transcriptTable returns the options that have a prefix, without it.
func transcriptTable(options map[string]string, prefix string) amqp.Table {
	table := amqp.Table{}
	for key, word := range options {
		if name, found := strings.CutPrefix(key, prefix); found {
			table[name] = transcriptValue(word)
		}
	}
	return table
}

func transcriptValue(word string) any {
	if n, err := strconv.ParseInt(word, 10, 64); err == nil {
		return n
	}
	switch width, digits, _ := strings.Cut(word, ":"); {
	case word == "true" || word == "false":
		return word == "true"
	case word == "void":
		return nil
	case word[0] == '[':
		var items []any
		for item := range strings.SplitSeq(strings.Trim(word, "[]"), ",") {
			items = append(items, transcriptValue(item))
		}
		return items
	case width == "f64":
		return transcriptMust(strconv.ParseFloat(digits, 64))
	case slices.Contains([]string{"i8", "i16", "i32", "i64"}, width):
		return transcriptValue(digits)
	}
	return strings.Trim(word, `"`)
}

func transcriptShow(value any) string {
	switch v := value.(type) {
	case string:
		if v == "" || transcriptValue(v) != value {
			return `"` + v + `"`
		}
	case []any:
		var items []string
		for _, item := range v {
			items = append(items, transcriptShow(item))
		}
		return "[" + strings.Join(items, ",") + "]"
	case amqp.Table:
		return "{" + strings.Join(transcriptFields(v), ",") + "}"
	}
	return fmt.Sprint(value)
}

func transcriptFields(table amqp.Table) []string {
	var fields []string
	for _, key := range slices.Sorted(maps.Keys(table)) {
		if _, isTime := table[key].(amqp.Timestamp); !isTime {
			fields = append(fields, key+"="+transcriptShow(table[key]))
		}
	}
	return fields
}

func (p *transcriptPlayer) content(frame *amqp.Frame) *amqp.Content {
	return p.cluster.Contents().Get(frame.Message.Content)
}

func (p *transcriptPlayer) render(c transcriptCommand, frames []amqp.Frame) string {
	var texts []string
	for _, frame := range frames {
		if frame.Method == amqp.BasicCancel {
			texts = append(texts, "cancelled")
			continue
		}
		content := p.content(&frame)
		text := string(content.Body)
		if attributes := transcriptAttributes(c, &frame, content); len(attributes) > 0 {
			text += "{" + strings.Join(attributes, ",") + "}"
		}
		texts = append(texts, text)
	}
	return cmp.Or(strings.Join(texts, " "), "empty")
}

func transcriptAttributes(c transcriptCommand, frame *amqp.Frame, content *amqp.Content) []string {
	var attributes []string
	add := func(shown bool, name string, value any) {
		if shown {
			attributes = append(attributes, name+"="+transcriptShow(value))
		}
	}
	if frame.Flags.Has(amqp.Redelivered) {
		attributes = append(attributes, "redelivered")
	}
	if c.has("brief") {
		return attributes
	}
	full := c.has("full")
	add(full, "tag", frame.Tag)
	add(full, "exchange", content.Exchange)
	add(full, "key", content.RoutingKey)
	if frame.Method == amqp.BasicGetOK {
		add(full, "remaining", frame.Args.Messages)
	}
	add(full && content.Persistent, "persistent", true)
	add(full && content.Priority != 0, "priority", content.Priority)
	add(content.Expiration != "", "expiration", content.Expiration)
	return append(attributes, slices.DeleteFunc(transcriptFields(content.Headers), func(field string) bool {
		return !full && strings.HasPrefix(field, "x-last-death-")
	})...)
}
