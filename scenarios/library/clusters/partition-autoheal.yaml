# It mends the cluster by itself, and just as surely discards what that side confirmed.
description: Autoheal restarts the losing side
seeds: 30
broker: {version: "3.10", nodes: 3, net_ticktime: 10s, partition_handling: autoheal}
queues: [{name: orders}]
policies: [{name: ha, pattern: ^orders$, definition: {ha-mode: all, ha-sync-mode: automatic, ha-promote-on-failure: when-synced}}]
producers:
  - {name: east, node: n1, routing_key: orders, messages: 150, rate: 5/s, persistent: true, confirm: async, window: 32, resend: true}
  - {name: west, node: n2, routing_key: orders, messages: 150, rate: 5/s, persistent: true, confirm: async, window: 32, resend: true}
consumers:
  - {name: billing, queue: orders, start: 2min, prefetch: 10, idempotency: unique-key}
faults: [{kind: partition, target: n1, at: 2s, for: 30s}]
expect: [no-loss]
