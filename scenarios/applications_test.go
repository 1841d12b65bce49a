package scenarios

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/warren/warren/model/fault"
	"github.com/warren/warren/reports"
	"github.com/warren/warren/reports/phrase"
)

const pipeline = `
broker: {nodes: 3, net_ticktime: 4s}
max_events: 2000000
database: {%s}
queues:
  - {name: a, type: quorum, arguments: {x-delivery-limit: -1, x-dead-letter-exchange: "", x-dead-letter-routing-key: dead, x-dead-letter-strategy: at-least-once, x-overflow: reject-publish}}
  - {name: b, type: %s, arguments: {%s}}
  - {name: dead, type: quorum}
  - {name: replies}
producers: [{name: p, routing_key: a, messages: 40, keys: 4, heartbeat: 2s, %s}]
consumers:
  - {name: first, queue: a, heartbeat: 2s, %s}
  - {name: second, queue: b, heartbeat: 2s, %s}
chaos: {faults: 6, kinds: [%s]}
`

// anyPipeline draws two stages, with one from each list of options for each client, until they fit together.
func anyPipeline(t *rapid.T, producer, first, consumer [][]string, kinds []fault.Name) string {
	oneOf := func(choices ...string) string { return rapid.SampledFrom(choices).Draw(t, "option") }
	fits := func(lists [][]string, with func(string) string) string {
		var keys []string
		for _, options := range lists {
			more := append(slices.Clone(keys), oneOf(options...))
			more = slices.DeleteFunc(more, func(key string) bool { return key == "" })
			if _, err := loadText(with(strings.Join(more, ", ")), ""); err == nil {
				keys = more
			}
		}
		return strings.Join(keys, ", ")
	}
	database, kind, arguments := oneOf("", "shards: 3", "connections: 2, latency: 2ms, timeout: 20ms"), "quorum", "x-delivery-limit: -1"
	reading := consumer
	if oneOf("quorum", "stream") == "stream" {
		kind, arguments = "stream", ""
		reading = append([][]string{{"prefetch: 4, arguments: {x-stream-offset: first}"}, {"", "commit_offset: after"}}, consumer...)
	}
	chaos := strings.Join(phrase.Names(rapid.SliceOfN(rapid.SampledFrom(kinds), 1, 8).Draw(t, "kinds")), ", ")
	write := func(p, a, b string) string { return fmt.Sprintf(pipeline, database, kind, arguments, p, a, b, chaos) }
	b := fits(reading, func(b string) string { return write("", "", b) })
	a := fits(slices.Concat(first, consumer), func(a string) string { return write("", a, b) })
	return write(fits(producer, func(p string) string { return write(p, a, b) }), a, b)
}

var (
	traffic = [][]string{
		{"rate: 100/s", "rate: 2000/s, arrivals: poisson", "phases: [{rate: 500/s, for: 20ms}, {for: 100ms}, {to: 300/s, for: 100ms}]", ""},
		{"", "", "throttle: 80/s"}, {"", "skew: 90%"}, {"", "mix: [{priority: 1, size: 1kB}, {weight: 3}]"}, {"", "", "one_per_key: true"},
		{"", "", "confirm_every: 5"}, {"", "submit_twice: 10%"}, {"", "ids: per-publish"},
	}
	handling = [][]string{
		{"", "prefetch: 1", "prefetch: 4"}, {"", "instances: 2", "autoscale: {max: 3, per_instance: 5, every: 100ms, start_up: 50ms, cool_down: 200ms}"},
		{"work: {exponential: 15ms}"}, {"", "workers: 3", "workers: 3, lanes: true"}, {"", "", "poll: 20ms"}, {"", "", "blocks_io: true"},
		{"", "", "batch: {size: 4, wait: 30ms}"}, {"", "on_stop: drain", "on_stop: drain, stop_after: 20ms"}, {"", "retry: {delay: 5ms, multiplier: 2}"},
		{"", "", "defer: {every: 50ms, take: 5, attempts: 50}"}, {"fail: {transient: 10%}", "fail: {transient: 5%, poison: 5%}"},
	}
)

func TestAnyApplicationEndsWithItsBooksInBalance(t *testing.T) {
	producer := slices.Concat([][]string{
		{"", "confirm: each", "confirm: async, window: 6", "confirm: tx"}, {"", "resend: true", "resend: true, attempts: 2"},
		{"", "", "commit: before-publish, rollback: 10%", "commit: after-publish", "tell_caller: at-once", "outbox: {every: 50ms, relays: 2, limit: 7}",
			"outbox: {every: 50ms, direct: true}", "rpc: {reply_to: replies, timeout: 200ms, attempts: 2}", "rpc: {timeout: 200ms}"},
		{"", "", "batch: {size: 3}", "batch: {size: 3, wait: 15ms}"}, {"", "due_after: 100ms"},
	}, traffic)
	first := [][]string{{
		"publish: {routing_key: b}", "publish: {routing_key: b, confirm: true, connection: separate}", "publish: {routing_key: b, spacing: 5s, confirm: true}",
		"publish: {reply: true}", "publish: {routing_key: nowhere, confirm: true, mandatory: true}",
	}}
	consumer := slices.Concat([][]string{
		{"", "", "ack: before", "ack: auto"}, {"", "effect: set", "effect: external", "effect: none"}, {"", "", "cumulative_ack: 3"}, {"", "", "stale_acks: send"},
		{"", "idempotency: setnx", "idempotency: lock, lease: 1s", "idempotency: unique-key", "idempotency: version", "idempotency: callee-key"},
		{"", "on_error: requeue-once", "on_error: ack", "on_error: crash", "on_error: park", "on_error: park, compensate: {store: cache, every: 50ms}",
			"on_error: publish, error_route: {routing_key: dead}"},
		{"", "", "hold_until_due: true"}, {"", "", "", "wait_for_predecessor: 1s"}, {"", "", "on_cancel: ignore"}, {"", "", "defer: {store: cache}"},
	}, handling)
	rapid.Check(t, func(t *rapid.T) {
		text := anyPipeline(t, producer, first, consumer, fault.Name("").Choices())
		audit(t, mustLoad(t, text), text)
	})
}

func TestAnyCarefulApplicationRaisesNoAlarm(t *testing.T) {
	producer := slices.Concat([][]string{
		{"confirm: each", "confirm: async, window: 6", "confirm: tx"}, {"resend: true, confirm_timeout: 20s"},
		{"", "", "outbox: {every: 50ms, relays: 2, limit: 7}, rollback: 10%", "outbox: {every: 50ms, direct: true}", "batch: {size: 3, wait: 15ms}"},
	}, traffic)
	first := [][]string{{"publish: {routing_key: b, confirm: true}", "publish: {routing_key: b, confirm: true, connection: separate}"}}
	consumer := slices.Concat([][]string{
		{"idempotency: unique-key, dedup_by: business-id", "effect: external, idempotency: callee-key, dedup_by: business-id"},
		{"on_error: park", "on_error: park, compensate: {every: 50ms}", "on_permanent_error: publish, error_route: {routing_key: dead, confirm: true}"},
	}, handling)
	// A stream that loses power has not synced, and these clients use no cache.
	kinds := slices.DeleteFunc(fault.Name("").Choices(), func(kind fault.Name) bool { return kind == "power-loss" || kind == "cache-wipe" })
	rapid.Check(t, func(t *rapid.T) {
		text := anyPipeline(t, producer, first, consumer, kinds)
		second := text[strings.Index(text, "name: second"):]
		if strings.Contains(text, "type: stream") && (!strings.Contains(second, "on_error: park") || strings.Contains(second, "store-") || strings.Contains(text, "timeout: 20ms")) {
			return // it may requeue, which a stream takes for an ack
		}
		if strings.Contains(second, "commit_offset") && strings.Contains(second, "workers") {
			return // one worker can store an offset past another's message
		}
		s := mustLoad(t, text, "check=[no-loss, idempotent, no-phantom, drains, linearizable]")
		if result := mustRun(t, s, Options{Seeds: 8}); result.Verdict != reports.Pass {
			t.Fatalf("%s\n%s", text, result.Text(reports.Stories))
		}
	})
}
