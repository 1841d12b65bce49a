package amqp

import (
	"strconv"
	"time"

	"github.com/warren/warren/sim/history"
)

// Message is what travels: small and free of pointers, so that millions cost the collector nothing.
type Message struct {
	Business history.MessageID
	ID       uint32          // the message-id property, which is all that a consumer can deduplicate on
	Branch   history.QueueID // as in a history; zero until it is routed
	Content  ContentID
}

// ContentID indexes a Contents.
type ContentID uint32

// Content is a message's address, properties and body. Many messages may share one, so none ever changes.
type Content struct {
	Exchange   string
	RoutingKey string
	Persistent bool
	Priority   uint8
	Expiration string
	Headers    Table
	Size       int    // of the body
	Body       []byte // optional

	// ExtraKeys are the routing keys that the broker took from CC and BCC headers.
	ExtraKeys []string
	// Laps counts its dead-letterings since a consumer last rejected it.
	Laps int
}

// Contents holds the contents of one run's messages. The zero value is empty.
type Contents struct{ all []*Content }

// Add stores a content.
func (c *Contents) Add(content *Content) ContentID {
	c.all = append(c.all, content)
	return ContentID(len(c.all))
}

// Get returns a stored content.
func (c *Contents) Get(id ContentID) *Content { return c.all[id-1] }

// HeaderKeys returns the routing keys that the CC and BCC headers add.
func (c *Content) HeaderKeys() []string {
	return append(c.Headers.Strings("CC"), c.Headers.Strings("BCC")...)
}

// WireSize is about what a frame with this content takes on the wire.
func (c *Content) WireSize() int { return MethodSize + len(c.Exchange) + len(c.RoutingKey) + c.Size }

// Forever is the TTL of a message that has none.
const Forever time.Duration = 1 << 62

// LongestTTL is the most that RabbitMQ accepts, in milliseconds: ten years.
const LongestTTL = 315_360_000_000

// TTL returns the time that the expiration property gives.
func (c *Content) TTL() (time.Duration, *Error) {
	if c.Expiration == "" {
		return Forever, nil
	}
	millis, err := strconv.ParseInt(c.Expiration, 10, 64)
	if err != nil || millis < 0 || millis > LongestTTL {
		return 0, Errorf(PreconditionFailed, "invalid expiration '%s'", c.Expiration)
	}
	return time.Duration(millis) * time.Millisecond, nil
}

// Table is an AMQP field table. Its values are nil, bool, int64, float64, string, Timestamp, []any or Table.
type Table map[string]any

// Timestamp is AMQP's time, in seconds.
type Timestamp int64

// Strings returns the strings in an array field.
func (t Table) Strings(key string) []string {
	items, _ := t[key].([]any)
	var texts []string
	for _, item := range items {
		if text, ok := item.(string); ok {
			texts = append(texts, text)
		}
	}
	return texts
}
