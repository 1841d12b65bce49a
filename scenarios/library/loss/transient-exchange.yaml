# The producer is back first and declares the exchange again. Until the consumer has bound its queue
# again, every message is confirmed and dropped.
description: A restart takes an exchange's bindings with it
exchanges: [{name: orders, type: fanout, durable: false}]
queues: [{name: billing, durable: true}]
bindings: [{source: orders, destination: billing}]
producers:
  - {name: shop, exchange: orders, messages: 200, rate: 200/s, persistent: true, confirm: async, window: 32, resend: true}
consumers:
  - {name: billing, queue: billing, prefetch: 10, work: 10ms, reconnect_delay: 5s, idempotency: unique-key}
chaos: [stop-node]
expect: [no-loss]
