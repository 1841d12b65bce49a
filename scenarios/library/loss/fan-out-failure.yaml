# The other two have applied the order, so the data no longer agree, and nothing records that.
description: Of three services, one fails its write
exchanges: [{name: orders, type: fanout}]
queues: [{name: billing}, {name: points}, {name: stock}]
bindings: [{source: orders, destination: billing}, {source: orders, destination: points}, {source: orders, destination: stock}]
producers:
  - {name: shop, exchange: orders, messages: 100, rate: 200/s, persistent: true, confirm: async, window: 32, resend: true}
consumers:
  - {name: billing, queue: billing, prefetch: 10, idempotency: unique-key}
  - {name: points, queue: points, prefetch: 10, idempotency: unique-key}
  - {name: stock, queue: stock, prefetch: 10, fail: {transient: 5%, poison: 2%}, on_error: reject, idempotency: unique-key}
chaos: [crash-consumer]
expect: [no-loss]
