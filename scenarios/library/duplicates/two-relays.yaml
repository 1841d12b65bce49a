# Both read a row before either has marked it. It takes no fault at all.
description: Two outbox relays poll one table
queues: [{name: debits}]
producers:
  - {name: shop, routing_key: debits, messages: 200, rate: 200/s, persistent: true, confirm: async, outbox: {every: 200ms, relays: 2}}
consumers:
  - {name: ledger, queue: debits, prefetch: 10}
chaos: [crash-producer]
expect: [idempotent]
