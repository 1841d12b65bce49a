# The last three wait for two more that never come.
description: A producer packs five to a message, and flushes only when full
queues: [{name: metrics}]
producers:
  - {name: agent, routing_key: metrics, messages: 103, rate: 100/s, persistent: true, confirm: async, window: 32, resend: true, batch: {size: 5}}
consumers:
  - {name: store, queue: metrics, prefetch: 10, idempotency: unique-key}
expect: [drains]
