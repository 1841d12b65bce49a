# While it waits out its second, the later messages of its key are applied.
description: A failed message goes round a retry queue
queues:
  - {name: events, arguments: {x-dead-letter-exchange: "", x-dead-letter-routing-key: events.wait}}
  - {name: events.wait, arguments: {x-message-ttl: 1000, x-dead-letter-exchange: "", x-dead-letter-routing-key: events}}
producers:
  - {name: shop, routing_key: events, messages: 200, rate: 400/s, keys: 4, persistent: true, confirm: each, resend: true}
consumers:
  - {name: projector, queue: events, prefetch: 10, work: 4ms, fail: {transient: 5%}, on_error: reject, idempotency: unique-key}
chaos: [crash-consumer]
expect: [key-order]
