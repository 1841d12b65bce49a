# Deliveries arrive in order, and a quick handler overtakes a slow one.
description: One consumer has several workers
queues: [{name: events}]
producers:
  - {name: shop, routing_key: events, messages: 200, rate: 400/s, keys: 8, persistent: true, confirm: each, resend: true}
consumers:
  - {name: projector, queue: events, prefetch: 20, workers: 4, work: {uniform: [1ms, 15ms]}, idempotency: unique-key}
chaos: [crash-consumer]
expect: [key-order]
