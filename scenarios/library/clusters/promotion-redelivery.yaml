# The consumer sees no error. The new master sends it again all that it holds, and it applies both
# copies.
description: A promotion redelivers to a consumer that is still working
broker: {version: "3.10", nodes: 3}
queues: [{name: orders}]
policies: [{name: ha, pattern: ^orders$, definition: {ha-mode: all, ha-sync-mode: automatic}}]
producers:
  - {name: shop, node: n2, routing_key: orders, messages: 100, rate: 200/s, persistent: true, confirm: async, window: 32, resend: true}
consumers:
  - {name: billing, node: n2, queue: orders, prefetch: 10, work: 20ms}
faults: [{kind: crash-node, target: n1, at: 1s, for: 5s}]
expect: [idempotent]
