# A confirm says that the broker has dealt with a message, which may mean dropping it. One key here
# has a typo.
description: A routing key matches nothing, and is confirmed
exchanges: [{name: orders, type: direct}]
queues: [{name: billing}]
bindings: [{source: orders, destination: billing, routing_key: created}]
producers:
  - name: shop
    exchange: orders
    mix: [{routing_key: created, weight: 19}, {routing_key: craeted}]
    messages: 200
    rate: 200/s
    persistent: true
    confirm: async
    window: 32
    resend: true
consumers:
  - {name: billing, queue: billing, prefetch: 10, idempotency: unique-key}
chaos: [reset-connection]
expect: [no-loss]
