# The order is in the database, and nobody will ever be told of it. Confirms cannot help a publish
# that never began.
description: The producer dies between its commit and its publish
queues: [{name: orders}]
producers:
  - {name: shop, routing_key: orders, messages: 200, rate: 200/s, persistent: true, confirm: async, window: 32, resend: true, commit: before-publish}
consumers:
  - {name: billing, queue: orders, prefetch: 10, idempotency: unique-key}
chaos: [crash-producer]
expect: [no-loss]
