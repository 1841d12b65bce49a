# It goes back to the head of the queue, which is behind all that the consumer has already prefetched.
description: A failed message is requeued
queues: [{name: events}]
producers:
  - {name: shop, routing_key: events, messages: 200, rate: 400/s, keys: 4, persistent: true, confirm: each, resend: true}
consumers:
  - {name: projector, queue: events, prefetch: 10, work: 4ms, fail: {transient: 5%}, on_error: requeue, idempotency: unique-key}
chaos: [crash-consumer]
expect: [key-order]
