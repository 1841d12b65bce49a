# The key lasts a minute. A connection that dies silently takes one to three to be noticed.
description: The dedup key expires before the duplicate comes
queues: [{name: debits}]
producers:
  - {name: shop, routing_key: debits, messages: 200, rate: 200/s, persistent: true, confirm: async, window: 32, resend: true}
consumers:
  - {name: ledger, queue: debits, prefetch: 10, work: 2ms, idempotency: setnx, dedup_ttl: 1min}
chaos: [blackhole]
expect: [idempotent]
