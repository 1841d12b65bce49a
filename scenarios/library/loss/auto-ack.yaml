# With auto-ack the broker forgets a message as it sends it. Whatever the consumer
# has buffered, or is working on, dies with the consumer.
description: "no-loss: a consumer with auto-ack crashes"
queues: [{name: orders}]
producers:
  - {name: shop, routing_key: orders, messages: 300, rate: 200/s, persistent: true, confirm: each}
consumers:
  - name: billing
    queue: orders
    work: 4ms
    ack: auto
    idempotency: unique-key
chaos: [crash-consumer]
expect: [no-loss]
