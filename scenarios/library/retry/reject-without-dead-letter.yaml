# Without requeue, a reject means drop.
description: A rejected message has no dead-letter exchange
queues: [{name: orders}]
producers:
  - {name: shop, routing_key: orders, messages: 200, rate: 200/s, persistent: true, confirm: async, window: 32, resend: true}
consumers:
  - {name: billing, queue: orders, prefetch: 10, fail: {poison: 3%}, on_error: reject, idempotency: unique-key}
expect: [no-loss]
