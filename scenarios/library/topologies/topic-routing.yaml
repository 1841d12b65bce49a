# A star stands for one word, and a hash for any number, even none. `reaches` says what each key must
# get to.
description: "A topic exchange matches * and #"
broker: {nodes: 3}
exchanges: [{name: orders, type: topic}]
queues: [{name: europe, type: quorum}, {name: payments, type: quorum}]
bindings:
  - {source: orders, destination: europe, routing_key: "eu.#"}
  - {source: orders, destination: payments, routing_key: "*.paid"}
producers:
  - name: shop
    exchange: orders
    mix:
      - {routing_key: eu, reaches: [europe]}
      - {routing_key: eu.paid, reaches: [europe, payments]}
      - {routing_key: eu.card.paid, reaches: [europe]}
      - {routing_key: us.paid, reaches: [payments]}
    messages: 150
    rate: 200/s
    persistent: true
    confirm: async
    window: 32
    resend: true
consumers:
  - {name: vat, queue: europe, prefetch: 10, idempotency: unique-key}
  - {name: ledger, queue: payments, prefetch: 10, idempotency: unique-key}
chaos: [crash-node, reset-connection, lose-ack, lose-confirm, crash-consumer]
