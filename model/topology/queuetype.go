package topology

import (
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/warren/warren/model/amqp"
)

// The types of queue.
const (
	Classic = "classic"
	Quorum  = "quorum"
	Stream  = "stream"
)

// queueType is what RabbitMQ lets one type of queue have. An argument that only other types take is refused.
type queueType struct {
	arguments         []string // of the queue and of its consumers
	unsupportedPolicy []string // a policy with one of these keys is skipped whole; the version lists a classic queue's
}

var (
	limitArguments = []string{
		"x-queue-type", "x-expires", "x-message-ttl", "x-dead-letter-exchange", "x-dead-letter-routing-key",
		"x-max-length", "x-max-length-bytes", "x-overflow", "x-single-active-consumer", "x-priority",
	}
	classicPolicy = []string{
		"max-priority", "queue-mode", "queue-master-locator",
		"ha-mode", "ha-params", "ha-sync-mode", "ha-promote-on-shutdown", "ha-promote-on-failure",
	}

	queueTypes = map[string]queueType{
		Classic: {
			arguments: append([]string{"x-max-priority", "x-queue-mode", "x-queue-version", "x-queue-master-locator"}, limitArguments...),
		},
		Quorum: {
			arguments: append([]string{
				"x-dead-letter-strategy", "x-max-in-memory-length", "x-max-in-memory-bytes", "x-quorum-initial-group-size",
				"x-delivery-limit", "x-queue-leader-locator",
			}, limitArguments...),
			unsupportedPolicy: append([]string{"max-age", "stream-max-segment-size-bytes", "initial-cluster-size"}, classicPolicy...),
		},
		Stream: {
			arguments: []string{
				"x-queue-type", "x-max-length-bytes", "x-max-age", "x-stream-max-segment-size-bytes", "x-initial-cluster-size",
				"x-queue-leader-locator", "x-stream-offset",
			},
			unsupportedPolicy: append([]string{
				"expires", "message-ttl", "dead-letter-exchange", "dead-letter-routing-key", "dead-letter-strategy", "max-length",
				"max-in-memory-length", "max-in-memory-bytes", "overflow", "delivery-limit", "target-group-size",
			}, classicPolicy...),
		},
	}

	consumerArguments = map[string]valueCheck{
		"x-priority":                wholeNumber(math.MinInt64, math.MaxInt64),
		"x-cancel-on-ha-failover":   ofType[bool]("true or false"),
		"x-stream-offset":           streamOffset,
		"x-stream-filter":           anything,
		"x-stream-match-unfiltered": anything,
	}
)

func streamOffset(value any) string {
	switch value.(type) {
	case int64, amqp.Timestamp:
		return ""
	}
	if age(value) == "" || oneOf("first", "last", "next")(value) == "" {
		return ""
	}
	return "first, last, next, an offset, a timestamp or an age such as 7D"
}

// ConsumerArguments lists the arguments that the broker gives a meaning to on a consumer.
func ConsumerArguments() []string { return slices.Sorted(maps.Keys(consumerArguments)) }

// Type returns Classic, Quorum or Stream.
func (q *Queue) Type() string {
	if kind, ok := q.Arguments["x-queue-type"].(string); ok {
		return kind
	}
	return Classic
}

func (t *Topology) takes(kind, argument string) bool {
	return slices.Contains(queueTypes[kind].arguments, argument) || slices.Contains(t.profile.ExtraArguments[kind], argument)
}

// Ignores reports whether this version predates an argument, or a policy's key with "x-" put in front.
func (t *Topology) Ignores(argument string, value any) bool {
	text, _ := value.(string)
	return !t.profile.Knows(strings.TrimPrefix(argument, "x-"), text)
}

// understood returns a table with its numbers widened, and without what this version ignores.
func (t *Topology) understood(table amqp.Table) amqp.Table {
	table = table.Widened()
	maps.DeleteFunc(table, t.Ignores)
	return table
}

// checkTypedArguments checks the arguments that a type of queue takes, and refuses those that only others do.
func (t *Topology) checkTypedArguments(q *Queue, arguments amqp.Table, checks map[string]valueCheck) *amqp.Error {
	taken := amqp.Table{}
	for _, key := range slices.Sorted(maps.Keys(arguments)) {
		switch {
		case checks[key] == nil:
		case t.takes(q.Type(), key):
			taken[key] = arguments[key]
		case t.takes(Classic, key) || t.takes(Quorum, key) || t.takes(Stream, key):
			return amqp.Errorf(amqp.PreconditionFailed, "invalid arg '%s' for %s of queue type %s", key, q.Describe("queue"), q.Type())
		}
	}
	return checkArguments(q.Describe("queue"), taken, checks)
}

// CheckConsumer checks the arguments of a consumer of a queue, and returns them as the broker reads them.
func (t *Topology) CheckConsumer(q *Queue, arguments amqp.Table) (amqp.Table, *amqp.Error) {
	arguments = t.understood(arguments)
	return arguments, t.checkTypedArguments(q, arguments, consumerArguments)
}

func (t *Topology) checkQueue(q *Queue) *amqp.Error {
	owner := q.Describe("queue")
	checks := map[string]valueCheck{
		"x-queue-type": queueArguments["x-queue-type"], "x-queue-leader-locator": oneOf(t.profile.LeaderLocators...),
	}
	if q.Type() == Stream && t.profile.Knows("stream-filter", "") {
		checks["x-stream-filter-size-bytes"] = wholeNumber(16, 255)
	}
	if err := checkArguments(owner, q.Arguments, checks); err != nil {
		return err
	}
	if err := t.checkTypedArguments(q, q.Arguments, queueArguments); err != nil {
		return err
	}
	invalid := func(property string) *amqp.Error {
		return amqp.Errorf(amqp.PreconditionFailed, "invalid property '%s' for %s: it is of type %s", property, owner, q.Type())
	}
	switch replicated := q.Type() != Classic; {
	case q.Arguments.Has("x-dead-letter-routing-key") && !q.Arguments.Has("x-dead-letter-exchange"):
		return amqp.Errorf(amqp.PreconditionFailed, "invalid arg 'x-dead-letter-routing-key' for %s: it needs x-dead-letter-exchange", owner)
	case t.profile.RefusesTransientQueues && !q.Durable && q.Owner == 0:
		return amqp.Errorf(amqp.InternalError, "%s is neither durable nor exclusive, which RabbitMQ %s refuses by default", owner, t.profile.Name)
	case replicated && q.ServerNamed:
		return amqp.Errorf(amqp.PreconditionFailed, "Cannot declare a server-named queue for type %s", q.Type())
	case replicated && q.AutoDelete:
		return invalid("auto-delete")
	case replicated && q.Owner != 0:
		return invalid("exclusive-owner")
	case replicated && !q.Durable:
		return invalid("non-durable")
	}
	return nil
}
