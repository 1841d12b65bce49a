# A deep queue takes seconds to copy, and until then the new mirror is no better than a manual one.
description: "Automatic sync alone: the master dies during the sync"
seeds: 10
broker: {version: "3.10", nodes: 2}
queues: [{name: orders}]
policies: [{name: ha, pattern: ^orders$, definition: {ha-mode: all, ha-sync-mode: automatic}}]
producers:
  - {name: shop, routing_key: orders, messages: 500, size: 1MB, rate: 50/s, persistent: true, confirm: async, window: 32, resend: true}
consumers:
  - {name: billing, queue: orders, start: 1min, prefetch: 10, idempotency: unique-key}
faults:
  - {kind: crash-node, target: n2, at: 15s, for: 5s}
  - {kind: crash-node, target: n1, at: 21s, for: 5s}
expect: [no-loss]
