# A message that always fails is requeued at the head and comes straight back, for ever.
description: "drains: a poison message is requeued for ever"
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
    on_error: requeue
    idempotency: unique-key
chaos: [reset-connection]
expect: [drains]
