# A rolling restart under the default policy. Each node comes back as an empty mirror
# and, with manual sync, stays so. The last crash promotes one, and the backlog is gone.
description: "no-loss: an unsynchronised mirror is promoted"
broker: {version: "3.10", nodes: 3}
queues: [{name: orders}]
policies:
  - name: ha
    pattern: ^orders$
    definition: {ha-mode: all, ha-sync-mode: manual, ha-promote-on-failure: always}
producers:
  - {name: shop, routing_key: orders, messages: 100, rate: 200/s, persistent: true, confirm: async, window: 32, resend: true}
consumers:
  - {name: billing, queue: orders, start: 30s, prefetch: 10, work: 2ms, idempotency: unique-key}
faults:
  - {kind: crash-node, target: n1, at: 2s, for: 4s}
  - {kind: crash-node, target: n2, at: 10s, for: 4s}
  - {kind: crash-node, target: n3, at: 18s, for: 4s}
expect: [no-loss]
