# Durable, persistent and confirmed all mean one disk.
description: The only node loses its disk
queues: [{name: orders}]
producers:
  - {name: shop, routing_key: orders, messages: 200, rate: 200/s, persistent: true, confirm: async, window: 32, resend: true}
consumers:
  - {name: billing, queue: orders, prefetch: 10, work: 10ms, idempotency: unique-key}
chaos: [wipe-node]
expect: [no-loss]
