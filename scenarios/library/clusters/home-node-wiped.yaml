# The other two nodes give the queue back to it, empty.
description: A cluster's queue lives on one node, which loses its disk
broker: {version: "3.10", nodes: 3}
queues: [{name: orders}]
producers:
  - {name: shop, routing_key: orders, messages: 200, rate: 200/s, persistent: true, confirm: async, window: 32, resend: true}
consumers:
  - {name: billing, queue: orders, prefetch: 10, work: 10ms, idempotency: unique-key}
chaos: [wipe-node]
expect: [no-loss]
