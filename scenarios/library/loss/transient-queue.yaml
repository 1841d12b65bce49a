# Persistent messages are no help in a queue that is not there afterwards.
description: A restart takes a queue that is not durable
exchanges: [{name: orders, type: fanout, durable: true}]
queues: [{name: billing, durable: false}]
bindings: [{source: orders, destination: billing}]
producers:
  - {name: shop, exchange: orders, messages: 200, rate: 200/s, persistent: true, confirm: async, window: 32, resend: true}
consumers:
  - {name: billing, queue: billing, prefetch: 10, work: 10ms, reconnect_delay: 5s, idempotency: unique-key}
chaos: [stop-node]
expect: [no-loss]
