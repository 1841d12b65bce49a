# Each submission is a new message with an id of its own, however well the producer behaves.
description: A user submits the form twice
queues: [{name: debits}]
producers:
  - {name: shop, routing_key: debits, messages: 200, rate: 200/s, persistent: true, confirm: async, window: 32, resend: true, submit_twice: 2%}
consumers:
  - {name: ledger, queue: debits, prefetch: 10, idempotency: unique-key}
chaos: [lose-confirm]
expect: [idempotent]
