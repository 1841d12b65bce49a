# Acknowledged only after its effect, a message outlives its consumer. It may now be
# delivered twice, so the effect needs a unique key.
description: "Acknowledge after the effect"
queues: [{name: orders}]
producers:
  - {name: shop, routing_key: orders, messages: 300, rate: 200/s, persistent: true, confirm: each}
consumers:
  - name: billing
    queue: orders
    work: 4ms
    ack: after
    idempotency: unique-key
chaos: [crash-consumer]
