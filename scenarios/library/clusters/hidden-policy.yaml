# Policies never merge. Only the highest applies, so this queue has quietly stopped being mirrored.
description: A TTL policy of higher priority hides the mirroring policy
broker: {version: "3.10", nodes: 3}
queues: [{name: orders}]
policies:
  - {name: ha, pattern: ".*", definition: {ha-mode: all, ha-sync-mode: automatic, ha-promote-on-failure: when-synced}}
  - {name: ttl, pattern: ^orders$, priority: 1, definition: {message-ttl: 86400000}}
producers:
  - {name: shop, routing_key: orders, messages: 200, rate: 200/s, persistent: true, confirm: async, window: 32, resend: true}
consumers:
  - {name: billing, queue: orders, prefetch: 10, work: 10ms, idempotency: unique-key}
chaos: [crash-node]
expect: [no-loss]
