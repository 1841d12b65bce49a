# Each side of the partition has a master with the backlog, and hands all of it to its own consumer.
# No single queue could do that: nothing was requeued, and both channels stay open.
description: Two masters deliver the same messages
seeds: 30
broker: {version: "3.10", nodes: 3, net_ticktime: 4s}
queues: [{name: orders}]
policies: [{name: ha, pattern: ^orders$, definition: {ha-mode: all, ha-sync-mode: automatic}}]
producers:
  - {name: shop, node: n1, routing_key: orders, messages: 100, rate: 5/s, persistent: true, confirm: async, window: 32, resend: true, confirm_timeout: 15s}
  - {name: kiosk, node: n2, routing_key: orders, messages: 100, rate: 5/s, persistent: true, confirm: async, window: 32, resend: true, confirm_timeout: 15s}
consumers:
  - {name: east, node: n1, queue: orders, start: 12s, prefetch: 10}
  - {name: west, node: n2, queue: orders, start: 12s, prefetch: 10}
faults: [{kind: partition, target: n1, at: 2s, for: 30s}]
check: [linearizable]
expect: [linearizable]
