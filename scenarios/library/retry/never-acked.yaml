# Each such message uses up a place in the prefetch, until the consumer gets nothing more.
# consumer_timeout frees them, only for them to fail again.
description: One code path never acknowledges
seeds: 5
queues: [{name: orders, arguments: {x-dead-letter-exchange: "", x-dead-letter-routing-key: orders.dead}}, {name: orders.dead}]
producers:
  - {name: shop, routing_key: orders, messages: 200, rate: 200/s, persistent: true, confirm: async, window: 32, resend: true}
consumers:
  - {name: billing, queue: orders, prefetch: 5, fail: {poison: 5%}, on_error: ignore, idempotency: unique-key}
expect: [drains]
