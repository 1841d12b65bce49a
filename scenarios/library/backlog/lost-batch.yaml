# Its caller was told that each message had been sent when it had only been buffered.
description: A producer crashes with a part-filled batch
queues: [{name: metrics}]
producers:
  - {name: agent, routing_key: metrics, messages: 100, rate: 100/s, persistent: true, confirm: async, window: 32, resend: true, batch: {size: 5, wait: 200ms}, tell_caller: at-once}
consumers:
  - {name: store, queue: metrics, prefetch: 10, idempotency: unique-key}
chaos: [crash-producer]
expect: [no-loss]
