# A write to the socket proves nothing. What is in flight when the connection dies is gone, and the
# caller has already been told that it worked.
description: The connection dies with unconfirmed publishes on their way
queues: [{name: orders}]
producers:
  - {name: shop, routing_key: orders, messages: 300, rate: 2000/s, persistent: true, confirm: none}
consumers:
  - {name: billing, queue: orders, prefetch: 10, idempotency: unique-key}
chaos: [reset-connection]
expect: [no-loss]
