# The queue has the message, but the producer cannot know that. The second copy is not even flagged as
# redelivered.
description: A confirm is lost, and the message is sent twice
queues: [{name: debits}]
producers:
  - {name: shop, routing_key: debits, messages: 300, rate: 200/s, persistent: true, confirm: each, resend: true}
consumers:
  - {name: ledger, queue: debits, prefetch: 10, work: 2ms, effect: debit}
chaos: [lose-confirm]
expect: [idempotent]
