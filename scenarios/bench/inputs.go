package main

import (
	"fmt"
	"strings"
)

// repeat formats a text with each number from 1 to count.
func repeat(count int, format string) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, format, i+1)
	}
	return text.String()
}

const (
	mirroredCluster = `broker: {version: "3.10", nodes: 3}
policies: [{name: ha, pattern: "", definition: {ha-mode: all, ha-sync-mode: automatic}}]
`
	careful = "persistent: true, confirm: async, window: 256, resend: true"
)

func steady(messages int) string {
	return fmt.Sprintf(`queues: [{name: work}]
producers: [{name: source, routing_key: work, messages: %d, rate: 10000/s, %s}]
consumers: [{name: sink, queue: work, prefetch: 32, work: 10us}]
`, messages, careful)
}

func backlog(messages int) string {
	return fmt.Sprintf(`queues: [{name: work}]
producers: [{name: source, routing_key: work, messages: %d, rate: 10000/s, keys: 100, %s}]
consumers: [{name: sink, queue: work, prefetch: 32, work: 10us, start: 1h}]
`, messages, careful)
}

// topicBindings has twenty messages for each binding, and seldom the same routing key twice in a row.
func topicBindings(bindings int) string {
	return fmt.Sprintf(`exchanges: [{name: events, type: topic}]
queues: [{name: work}]
producers: [{name: source, exchange: events, routing_key: "eu.{shard}.order.created", keys: %[1]d, shards: %[1]d, messages: %[2]d, %[3]s}]
consumers: [{name: sink, queue: work, prefetch: 32, work: 10us}]
bindings:
`, bindings, 20*bindings, careful) + repeat(bindings, "  - {source: events, destination: work, routing_key: \"*.%d.#\"}\n")
}

// eachQueue gives every queue a producer and a consumer of its own.
func eachQueue(queues int, queue, producer, consumer string) string {
	return "queues:\n" + repeat(queues, "  - {name: q%d, "+queue+"}\n") +
		"producers:\n" + repeat(queues, "  - {name: p%[1]d, routing_key: q%[1]d, "+producer+"}\n") +
		"consumers:\n" + repeat(queues, "  - {name: c%[1]d, queue: q%[1]d, "+consumer+"}\n")
}

func queuesInACrash(queues int, kind string) string {
	return "faults: [{kind: crash-node, target: n1, at: 5s, for: 3s}]\n" +
		eachQueue(queues, "type: "+kind, "messages: 200, rate: 10/s, "+careful, "prefetch: 10, idempotency: unique-key")
}

func manyQueues(queues int) string { return mirroredCluster + queuesInACrash(queues, "classic") }

func manyQuorumQueues(queues int) string {
	return "broker: {nodes: 3}\n" + queuesInACrash(queues, "quorum")
}

func lossyQueues(queues int) string {
	return eachQueue(queues, "durable: true", "messages: 20", "fail: {poison: 100%%}, on_error: ack")
}

func manyConsumers(consumers int) string {
	return fmt.Sprintf(`queues: [{name: work}]
producers: [{name: source, routing_key: work, messages: %d, rate: 20000/s, %s}]
consumers: [{name: sink, queue: work, instances: %d, prefetch: 10, work: {exponential: 20ms}}]
`, 2000*consumers, careful, consumers)
}

func manyKeys(keys int) string {
	return fmt.Sprintf(`queues: [{name: work}]
producers: [{name: source, routing_key: work, messages: %[1]d, keys: %[1]d, one_per_key: true, %[2]s}]
consumers: [{name: sink, queue: work, prefetch: 32, work: 10us, effect: set, idempotency: version}]
`, keys, careful)
}

// priorities has a consumer too slow for its queue, so that much of the lowest priority expires.
func priorities(messages int) string {
	return fmt.Sprintf(`queues:
  - {name: work, arguments: {x-max-priority: 9, x-message-ttl: %d, x-dead-letter-exchange: "", x-dead-letter-routing-key: late}}
  - {name: late}
producers: [{name: source, routing_key: work, messages: %d, rate: 10000/s, mix: [{priority: 1}, {priority: 5}, {priority: 9}], %s}]
consumers:
  - {name: sink, queue: work, prefetch: 32, work: 200us}
  - {name: undertaker, queue: late, prefetch: 32, work: 10us}
`, messages/100, messages, careful)
}

// massRequeue crashes a consumer with no prefetch limit that holds every message.
func massRequeue(messages int) string {
	return fmt.Sprintf(`queues: [{name: work}]
producers: [{name: source, routing_key: work, messages: %d, %s}]
consumers:
  - {name: hoarder, queue: work, work: 10m, idempotency: unique-key}
  - {name: sink, queue: work, prefetch: 32, work: 10us, start: 2m, idempotency: unique-key}
faults: [{kind: crash-consumer, target: hoarder, at: 1m, for: 1h}]
`, messages, careful)
}

func deepSync(messages int) string {
	return mirroredCluster + fmt.Sprintf(`queues: [{name: work}]
producers: [{name: source, routing_key: work, messages: %d, node: n1, %s}]
consumers: [{name: sink, queue: work, prefetch: 32, work: 10us, start: 10m}]
faults: [{kind: crash-node, target: n2, at: 2m, for: 3s}]
`, messages, careful)
}

// lateLoss loses what an auto-ack consumer holds, near the end of a run and among faults that do no harm.
func lateLoss(messages int) string {
	return fmt.Sprintf(`queues: [{name: work}]
producers: [{name: source, routing_key: work, messages: %d, rate: 1000/s, %s}]
consumers: [{name: sink, queue: work, ack: auto, work: 900us}]
faults:
  - {kind: slow-disk, target: n1, at: %[3]dms, for: 1s}
  - {kind: delay, target: source, at: %[4]dms, for: 1s}
  - {kind: crash-consumer, target: sink, at: %[5]dms, for: 1s}
`, messages, careful, messages/4, messages/2, messages*9/10)
}

func tenDayDelay(messages int) string {
	return fmt.Sprintf(`queues:
  - {name: wait, arguments: {x-message-ttl: 864000000, x-dead-letter-exchange: "", x-dead-letter-routing-key: work}}
  - {name: work}
producers: [{name: source, routing_key: wait, messages: %d, rate: 100/s, %s}]
consumers: [{name: sink, queue: work}]
`, messages, careful)
}

// export is of services that each have an exchange, a queue, and a retry queue that leads back to it.
func export(queues int) string {
	list := func(format string) string { return "[" + strings.TrimSuffix(repeat(queues/2, format+","), ",") + "]" }
	const durable = `"vhost": "/", "durable": true, "auto_delete": false`
	return `{"rabbit_version": "3.10.8", "vhosts": [{"name": "/"}],
"policies": [{"vhost": "/", "name": "ha", "pattern": "^work", "apply-to": "queues", "definition": {"ha-mode": "all"}, "priority": 0}],
"exchanges": ` + list(`
{"name": "events.%d", "type": "topic", `+durable+`, "arguments": {}}`) + `,
"queues": ` + list(`
{"name": "work.%[1]d", `+durable+`, "arguments": {"x-dead-letter-exchange": "", "x-dead-letter-routing-key": "retry.%[1]d"}},
{"name": "retry.%[1]d", `+durable+`, "arguments": {"x-message-ttl": 5000, "x-dead-letter-exchange": "", "x-dead-letter-routing-key": "work.%[1]d"}}`) + `,
"bindings": ` + list(`
{"source": "events.%[1]d", "vhost": "/", "destination": "work.%[1]d", "destination_type": "queue", "routing_key": "order.#", "arguments": {}},
{"source": "amq.topic", "vhost": "/", "destination": "work.%[1]d", "destination_type": "queue", "routing_key": "service.%[1]d.*", "arguments": {}}`) + "}\n"
}
