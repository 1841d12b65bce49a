# The message goes out inside the database transaction. When that rolls back, the
# warehouse ships an order that does not exist.
description: "no-phantom: the publish stands, but its transaction rolls back"
queues: [{name: orders}]
producers:
  - name: shop
    routing_key: orders
    messages: 300
    rate: 200/s
    persistent: true
    confirm: each
    resend: true
    commit: after-publish
    rollback: 2%
consumers:
  - {name: warehouse, queue: orders, prefetch: 10, work: 2ms, idempotency: unique-key}
chaos: [lose-confirm]
expect: [no-phantom]
