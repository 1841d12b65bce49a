# A resend puts two copies in the queue. Each instance finds no record, and both act.
description: Two instances look the same id up at once
queues: [{name: debits}]
producers:
  - {name: shop, routing_key: debits, messages: 50, rate: 10/s, persistent: true, confirm: async, window: 32, resend: true, reconnect_delay: 10ms}
consumers:
  - {name: ledger, queue: debits, instances: 2, prefetch: 1, work: 50ms, idempotency: check-then-act}
chaos: [lose-confirm]
expect: [idempotent]
