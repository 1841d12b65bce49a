# The consumer is down for longer than the TTL.
description: Messages expire with no dead-letter exchange
queues: [{name: orders, arguments: {x-message-ttl: 60000}}]
producers:
  - {name: shop, routing_key: orders, messages: 100, rate: 1/s, persistent: true, confirm: async, window: 32, resend: true}
consumers:
  - {name: billing, queue: orders, prefetch: 10, idempotency: unique-key}
faults: [{kind: crash-consumer, target: billing, at: 10s, for: 90s}]
expect: [no-loss]
