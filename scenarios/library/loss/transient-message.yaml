# The queue comes back, without the messages that were not marked persistent. They had been confirmed.
description: A restart empties a durable queue of transient messages
exchanges: [{name: orders, type: fanout, durable: true}]
queues: [{name: billing, durable: true}]
bindings: [{source: orders, destination: billing}]
producers:
  - {name: shop, exchange: orders, messages: 200, rate: 200/s, persistent: false, confirm: async, window: 32, resend: true}
consumers:
  - {name: billing, queue: billing, prefetch: 10, work: 10ms, reconnect_delay: 5s, idempotency: unique-key}
chaos: [stop-node]
expect: [no-loss]
