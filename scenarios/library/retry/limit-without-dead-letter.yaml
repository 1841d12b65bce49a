# The publisher has its confirm, and hears nothing of it.
description: A full queue drops its head, with no dead-letter exchange
queues: [{name: orders, arguments: {x-max-length: 50}}]
producers:
  - {name: shop, routing_key: orders, messages: 200, rate: 400/s, persistent: true, confirm: async, window: 32, resend: true}
consumers:
  - {name: billing, queue: orders, prefetch: 10, work: 10ms, idempotency: unique-key}
expect: [no-loss]
