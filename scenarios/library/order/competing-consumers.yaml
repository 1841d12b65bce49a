# The queue hands messages out in order, and nothing makes the instances finish them so.
description: Several consumers share one queue
queues: [{name: events}]
producers:
  - {name: shop, routing_key: events, messages: 200, rate: 400/s, keys: 12, persistent: true, confirm: each, resend: true}
consumers:
  - {name: projector, queue: events, instances: 2, prefetch: 5, work: {uniform: [1ms, 10ms]}, idempotency: unique-key}
chaos: [crash-consumer]
expect: [key-order]
