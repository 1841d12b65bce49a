package wire

import "github.com/warren/warren/model/amqp"

const (
	basicClass = 60
	persistent = 2
)

// presentIn returns the properties that a content has: those that it came with, and those that the broker set.
func presentIn(content *amqp.Content) amqp.Property {
	present := content.Present &^ amqp.HasHeaders
	if content.Headers != nil {
		present |= amqp.HasHeaders
	}
	if content.DeliveryMode != 0 {
		present |= amqp.HasDeliveryMode
	}
	return present
}

// properties is a content header from its flags on.
func (c *codec) properties(content *amqp.Content) {
	present := presentIn(content)
	number(c, 2, &present)
	text := func(flag amqp.Property, value *string) {
		if present&flag != 0 {
			c.short(value)
		}
	}
	text(amqp.HasContentType, &content.ContentType)
	text(amqp.HasContentEncoding, &content.ContentEncoding)
	if present&amqp.HasHeaders != 0 {
		c.table(&content.Headers)
	}
	if present&amqp.HasDeliveryMode != 0 {
		number(c, 1, &content.DeliveryMode)
	}
	if present&amqp.HasPriority != 0 {
		number(c, 1, &content.Priority)
	}
	text(amqp.HasCorrelationID, &content.CorrelationID)
	text(amqp.HasReplyTo, &content.ReplyTo)
	text(amqp.HasExpiration, &content.Expiration)
	text(amqp.HasMessageID, &content.MessageID)
	if present&amqp.HasTimestamp != 0 {
		number(c, 8, &content.Timestamp)
	}
	text(amqp.HasType, &content.Type)
	text(amqp.HasUserID, &content.UserID)
	text(amqp.HasAppID, &content.AppID)
	text(amqp.HasClusterID, &content.ClusterID)
	if c.reading {
		const unassigned = 3
		content.Present, content.Persistent = present&^unassigned, content.DeliveryMode == persistent
	}
}
