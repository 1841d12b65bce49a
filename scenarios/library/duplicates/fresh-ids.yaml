# The unique key sees two different messages.
description: Each resend gets a new message-id
queues: [{name: debits}]
producers:
  - {name: shop, routing_key: debits, messages: 200, rate: 200/s, persistent: true, confirm: async, window: 32, resend: true, ids: per-publish}
consumers:
  - {name: ledger, queue: debits, prefetch: 10, idempotency: unique-key}
chaos: [lose-confirm]
expect: [idempotent]
