# It comes straight back to the head of the queue, and with a prefetch of one nothing else gets a
# turn.
description: A poison message is requeued for ever
seeds: 30
queues: [{name: orders, arguments: {x-dead-letter-exchange: "", x-dead-letter-routing-key: orders.dead}}, {name: orders.dead}]
producers:
  - {name: shop, routing_key: orders, messages: 100, rate: 200/s, persistent: true, confirm: async, window: 32, resend: true}
consumers:
  - {name: billing, queue: orders, prefetch: 1, fail: {transient: 2%, poison: 3%}, on_error: requeue, idempotency: unique-key}
expect: [drains]
