# While the database is down each message is requeued again and again. After 20 returns a quorum queue
# drops it.
description: A requeue loop meets the default delivery limit of 4.x
broker: {version: "4.2", nodes: 3}
queues: [{name: orders, type: quorum}]
producers:
  - {name: shop, routing_key: orders, messages: 50, rate: 100/s, persistent: true, confirm: async, window: 32, resend: true}
consumers:
  - {name: billing, queue: orders, prefetch: 1, idempotency: unique-key}
faults: [{kind: store-outage, target: database, at: 200ms, for: 10s}]
expect: [no-loss]
