# The request returns before the confirm comes. The callback that hears of a failure has nobody left
# to tell.
description: Confirms are on, but a failure is only logged
queues: [{name: orders}]
producers:
  - {name: shop, routing_key: orders, messages: 300, rate: 2000/s, persistent: true, confirm: async, tell_caller: at-once}
consumers:
  - {name: billing, queue: orders, prefetch: 10, idempotency: unique-key}
chaos: [reset-connection, crash-producer]
expect: [no-loss]
