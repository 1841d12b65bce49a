# With two copies, a crash starts a new mirror on the third node. Under manual sync it never gets the
# backlog, and a second crash promotes it.
description: A mirror that never synchronised is promoted
broker: {version: "3.10", nodes: 3}
queues: [{name: orders}]
policies: [{name: ha, pattern: ^orders$, definition: {ha-mode: exactly, ha-params: 2}}]
producers:
  - {name: shop, routing_key: orders, messages: 100, rate: 200/s, persistent: true, confirm: async, window: 32, resend: true}
consumers:
  - {name: billing, queue: orders, start: 30s, prefetch: 10, idempotency: unique-key}
faults:
  - {kind: crash-node, target: "leader:orders", at: 2s, for: 4s}
  - {kind: crash-node, target: "leader:orders", at: 10s, for: 4s}
expect: [no-loss]
