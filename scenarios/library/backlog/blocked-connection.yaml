# The consumer publishes onward on its own connection. The alarm stops the broker reading that, acks
# included, so the backlog can never shrink.
description: A backlog's memory alarm blocks the consumer that could clear it
seeds: 2
broker: {version: "3.10", memory_limit: 5MB, consumer_timeout: 0s}
queues: [{name: images}, {name: thumbnails, arguments: {x-queue-mode: lazy}}]
producers:
  - {name: upload, routing_key: images, messages: 1000, size: 20kB, rate: 200/s, persistent: true, confirm: async, window: 32, resend: true}
consumers:
  - {name: resizer, queue: images, prefetch: 10, work: 20ms, idempotency: unique-key, publish: {routing_key: thumbnails, persistent: true}}
expect: [drains]
