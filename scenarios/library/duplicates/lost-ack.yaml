# The debit is made, and then the connection dies with the ack in flight. The broker cannot tell that
# from a consumer that did nothing.
description: An ack is lost, and the debit is made twice
queues: [{name: debits}]
producers:
  - {name: shop, routing_key: debits, messages: 300, rate: 200/s, persistent: true, confirm: each}
consumers:
  - {name: ledger, queue: debits, prefetch: 10, work: 2ms, effect: debit}
chaos: [lose-ack]
expect: [idempotent]
