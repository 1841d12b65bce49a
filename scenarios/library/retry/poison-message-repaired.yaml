# Rejected without requeue, it is parked in the dead-letter queue for someone to look at.
description: "Reject it to a dead-letter queue"
seeds: 20
queues:
  - name: orders
    arguments: {x-dead-letter-exchange: "", x-dead-letter-routing-key: orders.dead}
  - name: orders.dead
producers:
  - {name: shop, routing_key: orders, messages: 300, rate: 200/s, persistent: true, confirm: each}
consumers:
  - name: billing
    queue: orders
    prefetch: 10
    work: 2ms
    fail: {poison: 1%}
    on_error: reject
    idempotency: unique-key
chaos: [reset-connection]
