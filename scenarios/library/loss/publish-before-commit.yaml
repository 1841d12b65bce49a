# Billing charges for an order that does not exist.
description: The transaction rolls back after the publish
queues: [{name: orders}]
producers:
  - {name: shop, routing_key: orders, messages: 200, rate: 200/s, persistent: true, confirm: async, window: 32, resend: true, commit: after-publish, rollback: 2%}
consumers:
  - {name: billing, queue: orders, prefetch: 10, idempotency: unique-key}
chaos: [crash-producer]
expect: [no-phantom]
