# Three calls are not one transaction. The redelivery finds no record, and acts again.
description: Look the id up, act, and die before recording it
queues: [{name: debits}]
producers:
  - {name: shop, routing_key: debits, messages: 200, rate: 200/s, persistent: true, confirm: async, window: 32, resend: true}
consumers:
  - {name: ledger, queue: debits, prefetch: 10, work: 2ms, idempotency: check-then-act}
chaos: [crash-consumer]
expect: [idempotent]
