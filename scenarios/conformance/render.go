package conformance

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	amqp "github.com/rabbitmq/amqp091-go"
)

// renderDelivery writes a message as body or body{attribute,...}.
func renderDelivery(d amqp.Delivery, c *command, n *names) string {
	var attrs []string
	add := func(present bool, key string, value any) {
		if present {
			attrs = append(attrs, key+"="+formatValue(value, n.toScript))
		}
	}
	if d.Redelivered {
		attrs = append(attrs, "redelivered")
	}
	if c.flags["full"] {
		add(true, "tag", d.DeliveryTag)
		add(true, "exchange", d.Exchange)
		add(true, "key", d.RoutingKey)
		add(c.op != "recv", "remaining", d.MessageCount)
		add(d.DeliveryMode == amqp.Persistent, "persistent", true)
		add(d.Priority != 0, "priority", d.Priority)
		add(d.ReplyTo != "", "reply-to", d.ReplyTo)
		add(d.CorrelationId != "", "correlation-id", d.CorrelationId)
		add(d.MessageId != "", "message-id", d.MessageId)
	}
	if !c.flags["brief"] {
		add(d.Expiration != "", "expiration", d.Expiration)
		for _, key := range slices.Sorted(maps.Keys(d.Headers)) {
			add(c.flags["full"] || !strings.HasPrefix(key, "x-last-death-"), key, d.Headers[key])
		}
	}
	if len(attrs) == 0 {
		return string(d.Body)
	}
	return string(d.Body) + "{" + strings.Join(attrs, ",") + "}"
}

func renderList(items []string) string {
	if len(items) == 0 {
		return "empty"
	}
	return strings.Join(items, " ")
}

// renderError keeps the reply code and class name and drops the free text.
func renderError(scope string, e *amqp.Error) string {
	if !e.Server {
		return "connection-lost"
	}
	class, _, _ := strings.Cut(e.Reason, " ")
	return fmt.Sprintf("%s-error %d %s", scope, e.Code, class)
}
