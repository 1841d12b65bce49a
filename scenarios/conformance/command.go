package conformance

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// command is one parsed line: [@[connection.]channel] op operand... flag... key=value...
type command struct {
	connection string
	channel    string
	op         string
	operands   []string
	flags      map[string]bool
	options    map[string]string // values as written
}

// syntax lists the words an operation takes. An option ending in "*" is a prefix.
type syntax struct {
	operands int
	flags    string
	options  string
}

var grammar = map[string]syntax{
	"exchange":         {2, "durable auto-delete internal passive", "*"},
	"queue":            {1, "durable auto-delete exclusive passive", "*"},
	"bind":             {3, "", "*"},
	"unbind":           {3, "", "*"},
	"bind-exchange":    {3, "", "*"},
	"unbind-exchange":  {3, "", "*"},
	"delete-exchange":  {1, "if-unused", ""},
	"delete-queue":     {1, "if-unused if-empty", ""},
	"purge":            {1, "", ""},
	"count":            {1, "", ""},
	"confirm":          {0, "", ""},
	"publish":          {3, "mandatory immediate persistent", "expiration priority reply-to correlation-id message-id user-id h.*"},
	"reply":            {2, "mandatory", "correlation-id"},
	"tx-select":        {0, "", ""},
	"tx-commit":        {0, "", ""},
	"tx-rollback":      {0, "", ""},
	"qos":              {1, "global", ""},
	"consume":          {2, "auto-ack exclusive", "*"},
	"cancel":           {1, "", ""},
	"recv":             {1, "brief full", ""},
	"get":              {1, "auto-ack brief full", ""},
	"drain":            {1, "brief full", ""},
	"ack":              {1, "multiple", ""},
	"nack":             {1, "multiple requeue", ""},
	"reject":           {1, "requeue", ""},
	"recover":          {0, "requeue", ""},
	"close-channel":    {0, "", ""},
	"close-connection": {0, "", ""},
	"sleep":            {1, "", ""},
}

func parseCommand(text string) (command, error) {
	c := command{flags: map[string]bool{}, options: map[string]string{}}
	words := strings.Fields(text)
	if target, ok := strings.CutPrefix(words[0], "@"); ok {
		c.channel, words = target, words[1:]
		if connection, channel, ok := strings.Cut(target, "."); ok {
			c.connection, c.channel = connection, channel
		}
	}
	if len(words) == 0 {
		return c, errors.New("missing operation")
	}
	c.op, words = words[0], words[1:]
	syn, ok := grammar[c.op]
	if !ok {
		return c, fmt.Errorf("unknown operation %q", c.op)
	}
	if len(words) < syn.operands {
		return c, fmt.Errorf("%s takes %d operands", c.op, syn.operands)
	}
	for _, w := range words[:syn.operands] {
		c.operands = append(c.operands, unquote(w))
	}
	for _, w := range words[syn.operands:] {
		key, value, isOption := strings.Cut(w, "=")
		switch {
		case isOption && listed(syn.options, key):
			if _, err := parseValue(value, func(s string) string { return s }); err != nil {
				return c, fmt.Errorf("%s: %w", key, err)
			}
			c.options[key] = value
		case !isOption && listed(syn.flags, w):
			c.flags[w] = true
		default:
			return c, fmt.Errorf("%s does not take %q", c.op, w)
		}
	}
	return c, nil
}

func listed(list, word string) bool {
	return slices.ContainsFunc(strings.Fields(list), func(item string) bool {
		prefix, wild := strings.CutSuffix(item, "*")
		return item == word || wild && strings.HasPrefix(word, prefix)
	})
}
