# A cache that restarts empty has forgotten every id.
description: The cache is wiped before the duplicate comes
queues: [{name: debits}]
producers:
  - {name: shop, routing_key: debits, messages: 200, rate: 200/s, persistent: true, confirm: async, window: 32, resend: true}
consumers:
  - {name: ledger, queue: debits, prefetch: 10, work: 2ms, idempotency: setnx}
faults: [{kind: lose-ack, target: ledger, at: 500ms}, {kind: cache-wipe, at: 1s}]
expect: [idempotent]
