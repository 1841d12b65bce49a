# The handler takes a millisecond, and then waits ten for its next message.
description: A prefetch of one spends its time on round trips
seeds: 5
network: {latency: 5ms}
queues: [{name: events}]
producers:
  - {name: feed, routing_key: events, messages: 8000, rate: 400/s, persistent: true, confirm: async, window: 32, resend: true}
consumers:
  - {name: writer, queue: events, prefetch: 1, work: 1ms, max_backlog: 1000, idempotency: unique-key}
expect: [backlog]
