# Only what has committed is published. This still needs the producer to live until
# its publish is confirmed: add crash-producer to the chaos and no-loss fails.
description: "Commit first, then publish and resend until confirmed"
queues: [{name: orders}]
producers:
  - name: shop
    routing_key: orders
    messages: 300
    rate: 200/s
    persistent: true
    confirm: each
    resend: true
    commit: before-publish
    rollback: 2%
consumers:
  - {name: warehouse, queue: orders, prefetch: 10, work: 2ms, idempotency: unique-key}
chaos: [lose-confirm]
