# The queue is full for a moment. By the time that the refused message is sent again, later ones are
# in.
description: One of several publishes in flight is nacked and resent
queues: [{name: events, arguments: {x-max-length: 10, x-overflow: reject-publish}}]
producers:
  - {name: shop, routing_key: events, messages: 200, rate: 400/s, keys: 4, persistent: true, confirm: async, window: 32, resend: true, resend_delay: 20ms}
consumers:
  - {name: projector, queue: events, prefetch: 2, work: 4ms, idempotency: unique-key}
chaos: [lose-confirm]
expect: [key-order]
