# The batch is requeued, and the items before the bad one are applied again.
description: One bad item fails a whole batch
queues: [{name: debits}]
producers:
  - {name: shop, routing_key: debits, messages: 100, rate: 200/s, persistent: true, confirm: async, window: 32, resend: true, batch: {size: 5, wait: 100ms}}
consumers:
  - {name: ledger, queue: debits, prefetch: 10, fail: {transient: 3%}, on_error: requeue}
expect: [idempotent]
