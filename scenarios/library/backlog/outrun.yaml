# 400 messages a second come in. One handler, one at a time and with a round trip between, takes fewer
# than 200.
description: Producers outrun the consumer
seeds: 5
network: {latency: 1ms}
queues: [{name: events}]
producers:
  - {name: feed, routing_key: events, messages: 8000, rate: 400/s, persistent: true, confirm: async, window: 32, resend: true}
consumers:
  - {name: writer, queue: events, prefetch: 1, work: 4ms, max_backlog: 1000, idempotency: unique-key}
expect: [backlog]
