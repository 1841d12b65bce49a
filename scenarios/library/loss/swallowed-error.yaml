# Either way the broker is told that a message was handled when it was not.
description: A handler catches its exception, or acks in finally
queues: [{name: orders}]
producers:
  - {name: shop, routing_key: orders, messages: 200, rate: 200/s, persistent: true, confirm: async, window: 32, resend: true}
consumers:
  - {name: billing, queue: orders, prefetch: 10, fail: {transient: 3%}, on_error: ack, idempotency: unique-key}
chaos: [crash-consumer]
expect: [no-loss]
