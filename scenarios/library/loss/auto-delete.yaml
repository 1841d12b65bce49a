# The queue is deleted with its backlog as soon as the connection drops. What is published before the
# consumer declares it again goes nowhere.
description: An auto-delete queue goes when its consumer reconnects
queues: [{name: updates, durable: false, auto_delete: true}]
producers:
  - {name: feed, routing_key: updates, messages: 200, rate: 200/s, persistent: true, confirm: async, window: 32, resend: true}
consumers:
  - {name: cache, queue: updates, prefetch: 10, work: 8ms, idempotency: unique-key}
chaos: [reset-connection]
expect: [no-loss]
