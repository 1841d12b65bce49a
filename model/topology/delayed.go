package topology

import (
	"maps"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/warren/warren/model/amqp"
)

// Delay is a message's wait in an x-delayed-message exchange.
type Delay struct {
	Exchange Name
	For      time.Duration
	Content  *amqp.Content // as it is routed afterwards, with x-delay negated
}

// RoutesAs returns the type whose rules an exchange routes by.
func (x *Exchange) RoutesAs() string {
	if x.Type == DelayedExchange {
		kind, _ := x.Arguments["x-delayed-type"].(string)
		return kind
	}
	return x.Type
}

func (t *Topology) checkDelayed(x *Exchange) *amqp.Error {
	if kind := x.RoutesAs(); kind != "" && kind != DelayedExchange {
		return t.checkExchangeType(kind)
	}
	return amqp.Errorf(amqp.PreconditionFailed, "invalid arg 'x-delayed-type' for %s: it must be another type of exchange", x.Describe("exchange"))
}

// delay reports whether the exchange holds a content back. A delay too long for an Erlang timer is none.
func (x *Exchange) delay(content *amqp.Content) (Delay, bool) {
	if x.Type != DelayedExchange {
		return Delay{}, false
	}
	var millis int64
	switch value := bare(content.Headers["x-delay"]).(type) {
	case int64:
		millis = value
	case float64:
		if value > 0 && value <= math.MaxUint32 {
			millis = int64(value)
		}
	case string:
		millis, _ = strconv.ParseInt(value, 10, 64)
	}
	if millis <= 0 || millis > math.MaxUint32 {
		return Delay{}, false
	}
	released := *content
	released.Headers = maps.Clone(content.Headers)
	released.Headers["x-delay"] = -millis
	return Delay{x.Name, time.Duration(millis) * time.Millisecond, &released}, true
}

// Eventually adds to a route where its delayed messages will go, if the topology stays as it is.
func (t *Topology) Eventually(route Route) Route {
	for _, delay := range route.Delays {
		later := t.RouteFrom(delay.Exchange, delay.Content)
		route.Queues = slices.Compact(slices.Sorted(slices.Values(slices.Concat(route.Queues, later.Queues))))
		route.Exchanges = slices.Concat(route.Exchanges, later.Exchanges)
	}
	route.Delays = nil
	return route
}
