# That makes it a lock. It keeps two copies from running at once, and forgets the first as soon as it
# is done.
description: The dedup key is deleted on completion
queues: [{name: debits}]
producers:
  - {name: shop, routing_key: debits, messages: 200, rate: 200/s, persistent: true, confirm: async, window: 32, resend: true}
consumers:
  - {name: ledger, queue: debits, prefetch: 10, work: 2ms, idempotency: lock}
chaos: [lose-ack]
expect: [idempotent]
