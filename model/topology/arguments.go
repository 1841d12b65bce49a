package topology

import (
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/warren/warren/model/amqp"
)

// valueCheck says what a value must be, or returns "" if it is that.
type valueCheck func(value any) string

func wholeNumber(least, most int64) valueCheck {
	return func(value any) string {
		if n, ok := value.(int64); ok && n >= least && n <= most {
			return ""
		}
		if most == math.MaxInt64 {
			return fmt.Sprintf("a whole number, at least %d", least)
		}
		return fmt.Sprintf("a whole number from %d to %d", least, most)
	}
}

func oneOf(choices ...string) valueCheck {
	return func(value any) string {
		if text, ok := value.(string); ok && slices.Contains(choices, text) {
			return ""
		}
		return "one of " + strings.Join(choices, ", ")
	}
}

func ofType[T any](description string) valueCheck {
	return func(value any) string {
		if _, ok := value.(T); ok {
			return ""
		}
		return description
	}
}

var agePattern = regexp.MustCompile(`^(\d{1,15})([YMDhms])$`)

// ParseAge reads a stream's form of time, such as 7D.
func ParseAge(value any) (time.Duration, bool) {
	const day = 24 * time.Hour
	written, _ := value.(string)
	parts := agePattern.FindStringSubmatch(written)
	if parts == nil {
		return 0, false
	}
	unit := map[string]time.Duration{"Y": 365 * day, "M": 30 * day, "D": day, "h": time.Hour, "m": time.Minute, "s": time.Second}[parts[2]]
	number, _ := strconv.ParseInt(parts[1], 10, 64)
	return min(time.Duration(number), amqp.Forever/unit) * unit, number > 0
}

func age(value any) string {
	if _, ok := ParseAge(value); !ok {
		return "a number above zero and a unit (Y, M, D, h, m or s), such as 7D"
	}
	return ""
}

func anything(any) string { return "" }

var (
	text       = ofType[string]("a string")
	count      = wholeNumber(0, math.MaxInt64)
	positive   = wholeNumber(1, math.MaxInt64)
	promotions = oneOf("always", "when-synced")

	exchangeArguments = map[string]valueCheck{
		"alternate-exchange": text, "x-delayed-type": anything, "hash-header": anything, "hash-property": anything,
	}

	// sharedKeys are valid in a policy, and with "x-" in front as a queue's arguments.
	sharedKeys = map[string]valueCheck{
		"message-ttl":             wholeNumber(0, amqp.LongestTTL),
		"expires":                 wholeNumber(1, amqp.LongestTTL),
		"max-length":              count,
		"max-length-bytes":        count,
		"overflow":                oneOf("drop-head", "reject-publish", "reject-publish-dlx"),
		"dead-letter-exchange":    text,
		"dead-letter-routing-key": text,
		"queue-mode":              oneOf("default", "lazy"),
		"queue-version":           wholeNumber(1, 2),
		"queue-master-locator":    text,
		"queue-leader-locator":    text,
		"consumer-timeout":        count,

		// Those of quorum queues and streams.
		"delivery-limit":                wholeNumber(-1, math.MaxInt64),
		"dead-letter-strategy":          oneOf("at-most-once", "at-least-once"),
		"max-in-memory-length":          count,
		"max-in-memory-bytes":           count,
		"max-age":                       age,
		"initial-cluster-size":          positive,
		"stream-max-segment-size-bytes": count,
		"stream-filter-size-bytes":      count,
	}

	queueArguments = withSharedKeys("x-", map[string]valueCheck{
		"x-delivery-limit":                anything,
		"x-queue-master-locator":          anything,
		"x-stream-max-segment-size-bytes": wholeNumber(0, 3_000_000_000),
		"x-max-priority":                  wholeNumber(0, 255),
		"x-single-active-consumer":        ofType[bool]("true or false"),
		"x-queue-type":                    oneOf("classic", "quorum", "stream"),
		"x-quorum-initial-group-size":     positive,
		"x-quorum-target-group-size":      positive,
	})

	policyKeys = withSharedKeys("", map[string]valueCheck{
		"alternate-exchange":     text,
		"target-group-size":      positive,
		"ha-mode":                oneOf("all", "exactly", "nodes"),
		"ha-params":              anything, // checked with ha-mode
		"ha-sync-mode":           oneOf("manual", "automatic"),
		"ha-sync-batch-size":     positive,
		"ha-promote-on-failure":  promotions,
		"ha-promote-on-shutdown": promotions,
	})
)

func withSharedKeys(prefix string, own map[string]valueCheck) map[string]valueCheck {
	for key, check := range sharedKeys {
		if own[prefix+key] == nil {
			own[prefix+key] = check
		}
	}
	return own
}

// QueueArguments lists the arguments that the broker gives a meaning to on a queue.
func QueueArguments() []string { return slices.Sorted(maps.Keys(queueArguments)) }

// ExchangeArguments lists those of an exchange.
func ExchangeArguments() []string { return slices.Sorted(maps.Keys(exchangeArguments)) }

// PolicyKeys lists the keys that a policy's definition may have.
func PolicyKeys() []string { return slices.Sorted(maps.Keys(policyKeys)) }

func checkArguments(owner string, arguments amqp.Table, checks map[string]valueCheck) *amqp.Error {
	for _, key := range slices.Sorted(maps.Keys(arguments)) {
		if check := checks[key]; check != nil {
			if want := check(arguments[key]); want != "" {
				return amqp.Errorf(amqp.PreconditionFailed, "invalid arg '%s' for %s: it must be %s, not %#v",
					key, owner, want, arguments[key])
			}
		}
	}
	return nil
}
