# The message's id goes into a unique column in the debit's own transaction, so the
# second delivery changes nothing.
description: "A unique key in the effect's transaction"
queues: [{name: debits}]
producers:
  - {name: shop, routing_key: debits, messages: 300, rate: 200/s, persistent: true, confirm: each}
consumers:
  - name: ledger
    queue: debits
    prefetch: 10
    work: 2ms
    effect: debit
    idempotency: unique-key
chaos: [lose-ack]
