package topology

import (
	"maps"
	"slices"

	"github.com/warren/warren/model/amqp"
	"github.com/warren/warren/sim/history"
)

var deathReasons = map[history.Cause]string{
	history.Rejected: "rejected", history.Expired: "expired", history.Overflow: "maxlen", history.DeliveryLimit: "delivery_limit",
}

// IsDeath reports whether a removal for that cause goes to the dead-letter exchange, if there is one.
func IsDeath(cause history.Cause) bool {
	return cause == history.Rejected || cause == history.Expired || cause == history.Overflow || cause == history.DeliveryLimit
}

// DeadLetter is a message as a queue republishes it.
type DeadLetter struct {
	Content *amqp.Content
	Route   Route // without the queues that would close a cycle
	Cycled  []history.QueueID
	forks   bool // it is bound for several queues, delayed or cycled ones included
}

// Circles reports whether the message has gone round a cycle that no rejection broke and the broker missed.
func (d *DeadLetter) Circles() bool { return d.Content.Laps > len(deaths(d.Content.Headers)) }

// Forks reports whether its copies go on branches of their own.
func (d *DeadLetter) Forks() bool { return d.forks }

// Branch returns the branch on which a copy goes to one of the queues, cycled or not.
func (d *DeadLetter) Branch(from, target history.QueueID) history.QueueID {
	if d.forks {
		return from.Fork(target)
	}
	return from
}

// DeadLetter readdresses a content that dies in a queue with a dead-letter exchange, and routes it.
func (t *Topology) DeadLetter(from history.QueueID, original *amqp.Content, cause history.Cause, when amqp.Timestamp) DeadLetter {
	q, settings := t.QueueByID(from)
	content := *original
	content.Exchange, content.Expiration = *settings.DeadLetterExchange, ""
	content.Died, content.Present = true, content.Present&^amqp.HasExpiration
	content.Headers = t.recordDeath(original, q.Name.Name, deathReasons[cause], when)
	if content.Laps++; cause == history.Rejected {
		content.Laps = 0
	}
	if key := settings.DeadLetterRoutingKey; key != nil {
		content.RoutingKey, content.ExtraKeys = *key, nil
		if !t.profile.MessageContainers {
			content.Blind = nil
			delete(content.Headers, "CC")
		}
	}
	letter := DeadLetter{Content: &content, Route: t.Route(q.Vhost, &content)}
	letter.forks = len(t.Eventually(letter.Route).Queues) > 1
	letter.Route.Queues = slices.DeleteFunc(letter.Route.Queues, func(id history.QueueID) bool {
		cycles := closesCycle(deaths(content.Headers), t.byID[id].Name.Name)
		if cycles {
			letter.Cycled = append(letter.Cycled, id)
		}
		return cycles
	})
	return letter
}

func deaths(headers amqp.Table) []amqp.Table {
	items, _ := headers["x-death"].([]any)
	var tables []amqp.Table
	for _, item := range items {
		if table, ok := item.(amqp.Table); ok {
			tables = append(tables, table)
		}
	}
	return tables
}

// Rejections returns how often a content's x-death says that a queue's consumers have rejected it.
func Rejections(content *amqp.Content, queue string) int64 {
	for _, death := range deaths(content.Headers) {
		if count, _ := amqp.Widen(death["count"]).(int64); death["queue"] == queue && death["reason"] == deathReasons[history.Rejected] {
			return count
		}
	}
	return 0
}

// recordDeath returns the original's headers with this death first in x-death.
func (t *Topology) recordDeath(original *amqp.Content, queue, reason string, when amqp.Timestamp) amqp.Table {
	keys := []any{original.RoutingKey}
	for _, key := range original.ExtraKeys {
		keys = append(keys, key)
	}
	for _, key := range original.Blind {
		i := len(keys) - 1
		if t.profile.MessageContainers { // it removes the first that is equal, wherever that came from
			i = slices.Index(keys, any(key))
		}
		if i >= 0 {
			keys = slices.Delete(keys, i, i+1)
		}
	}
	headers := amqp.Table{}
	maps.Copy(headers, original.Headers)
	if !original.Died && !t.profile.TrustsDeathHeader {
		delete(headers, "x-death")
	}
	death := amqp.Table{
		"count": int64(1), "exchange": original.Exchange, "queue": queue, "reason": reason,
		"routing-keys": keys, "time": when,
	}
	if original.Expiration != "" {
		death["original-expiration"] = original.Expiration
	}
	var others []any
	for _, earlier := range deaths(headers) {
		if earlier["queue"] != queue || earlier["reason"] != reason {
			others = append(others, earlier)
			continue
		}
		count, _ := amqp.Widen(earlier["count"]).(int64)
		death = maps.Clone(earlier)
		death["count"] = count + 1
	}
	if t.profile.ReversesOlderDeaths {
		slices.Reverse(others)
	}

	summarise := func(prefix string) {
		headers[prefix+"exchange"], headers[prefix+"queue"], headers[prefix+"reason"] = original.Exchange, queue, reason
	}
	if !headers.Has("x-death") && !t.profile.NoFirstDeathHeaders {
		summarise("x-first-death-")
	}
	if t.profile.LastDeathHeaders {
		summarise("x-last-death-")
	}
	headers["x-death"] = append([]any{death}, others...)
	return headers
}

// closesCycle reports whether the message has died in that queue with no rejection since.
func closesCycle(deaths []amqp.Table, queue string) bool {
	for _, death := range deaths {
		if death["reason"] == "rejected" {
			return false
		}
		if death["queue"] == queue {
			return true
		}
	}
	return false
}
