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
	Branch   history.QueueID // as in a history; zero until it is routed, and kept when it is published onward
	Content  ContentID
}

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
	Properties

	// HeaderWeight is about what the headers take in memory, if they came over the wire.
	HeaderWeight int
	// ExtraKeys are the routing keys that the broker took from CC and BCC headers, and Blind those from BCC, which come last.
	ExtraKeys, Blind []string
	// Died is whether the broker, and not a publisher, wrote its x-death header.
	Died bool
	// Failures is the delivery count that it has brought from the quorum queues that it died in.
	Failures uint32
	// Laps counts its dead-letterings since a consumer last rejected it.
	Laps int
}

// Properties are the rest of a message's properties. One that is zero is absent, unless it is Present.
type Properties struct {
	Present         Property
	DeliveryMode    uint8
	Timestamp       Timestamp
	ContentType     string
	ContentEncoding string
	CorrelationID   string
	ReplyTo         string
	MessageID       string
	Type            string
	UserID          string
	AppID           string
	ClusterID       string
}

// Property is a set of properties, as in the flags of a content header.
type Property uint16

// The properties, from the highest bit down.
const (
	HasContentType Property = 1 << (15 - iota)
	HasContentEncoding
	HasHeaders
	HasDeliveryMode
	HasPriority
	HasCorrelationID
	HasReplyTo
	HasExpiration
	HasMessageID
	HasTimestamp
	HasType
	HasUserID
	HasAppID
	HasClusterID
)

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
	if c.Expiration == "" && c.Present&HasExpiration == 0 {
		return Forever, nil
	}
	millis, err := strconv.ParseInt(c.Expiration, 10, 64)
	if err != nil || millis < 0 || millis > LongestTTL {
		return 0, Errorf(PreconditionFailed, "invalid expiration '%s'", c.Expiration)
	}
	return time.Duration(millis) * time.Millisecond, nil
}
