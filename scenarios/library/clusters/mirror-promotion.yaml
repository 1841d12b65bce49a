# Each node comes back as an empty mirror and stays so. The last crash promotes one, and the backlog
# is gone.
description: A rolling restart under manual sync empties the queue
broker: {version: "3.10", nodes: 3}
queues: [{name: orders}]
policies: [{name: ha, pattern: ^orders$, definition: {ha-mode: all}}]
producers:
  - {name: shop, routing_key: orders, messages: 100, rate: 200/s, persistent: true, confirm: async, window: 32, resend: true}
consumers:
  - {name: billing, queue: orders, start: 30s, prefetch: 10, idempotency: unique-key}
faults:
  - {kind: crash-node, target: n1, at: 2s, for: 4s}
  - {kind: crash-node, target: n2, at: 10s, for: 4s}
  - {kind: crash-node, target: n3, at: 18s, for: 4s}
expect: [no-loss]
