# The claim outlives the process. The redelivery is taken for a duplicate of work that was never done.
description: SETNX the id, and die before acting
queues: [{name: debits}]
producers:
  - {name: shop, routing_key: debits, messages: 200, rate: 200/s, persistent: true, confirm: async, window: 32, resend: true}
consumers:
  - {name: ledger, queue: debits, prefetch: 10, work: 2ms, idempotency: setnx}
chaos: [crash-consumer]
expect: [no-loss]
