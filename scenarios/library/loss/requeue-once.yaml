# A second failure drops the message. So does a first, if a crash has already set its redelivered
# flag.
description: Requeue once, then reject, with no dead-letter exchange
queues: [{name: orders}]
producers:
  - {name: shop, routing_key: orders, messages: 200, rate: 200/s, persistent: true, confirm: async, window: 32, resend: true}
consumers:
  - {name: billing, queue: orders, prefetch: 10, fail: {transient: 10%}, on_error: requeue-once, idempotency: unique-key}
chaos: [crash-consumer]
expect: [no-loss]
