# The cancel makes the standby active at once. For a while both are applying messages.
description: A deploy cancels the single active consumer, which works off its buffer
queues: [{name: events, arguments: {x-single-active-consumer: true}}]
producers:
  - {name: shop, routing_key: events, messages: 200, rate: 400/s, keys: 4, persistent: true, confirm: each, resend: true}
consumers:
  - {name: projector, queue: events, instances: 2, prefetch: 20, work: 5ms, on_stop: drain, idempotency: unique-key}
chaos: [stop-consumer]
expect: [key-order]
