# Each crash counts against everything that was prefetched. The healthy messages behind the bad one
# reach the delivery limit with it.
description: One message crashes its consumer, and takes its neighbours with it
seeds: 30
broker: {version: "4.2", nodes: 3}
queues: [{name: orders, type: quorum}]
producers:
  - {name: shop, routing_key: orders, messages: 100, rate: 200/s, persistent: true, confirm: async, window: 32, resend: true}
consumers:
  - {name: billing, queue: orders, prefetch: 20, work: 10ms, fail: {poison: 2%}, on_error: crash, idempotency: unique-key}
expect: [no-loss]
