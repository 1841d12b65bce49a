package stream

import (
	"slices"

	"github.com/warren/warren/model/amqp"
)

// Filter is which messages a consumer asks a stream for. The zero value takes them all.
type Filter struct {
	values     []string
	unfiltered bool // it also takes the messages that have no filter value
}

// NewFilter reads a consumer's arguments.
func NewFilter(arguments amqp.Table) Filter {
	f := Filter{arguments.Strings("x-stream-filter"), arguments["x-stream-match-unfiltered"] == true}
	if only, single := arguments["x-stream-filter"].(string); single {
		f.values = []string{only}
	}
	return f
}

// Passes reports whether the consumer gets a message.
func (f *Filter) Passes(content *amqp.Content) bool {
	if f.values == nil {
		return true
	}
	value, filtered := content.Headers["x-stream-filter-value"].(string)
	return filtered && slices.Contains(f.values, value) || !filtered && f.unfiltered
}
