# Each subscriber has its own queue, and each copy is owed on its own.
description: A fanout exchange gives every subscriber a copy
broker: {nodes: 3}
exchanges: [{name: events, type: fanout}]
queues: [{name: audit, type: quorum}, {name: search, type: quorum}]
bindings: [{source: events, destination: audit}, {source: events, destination: search}]
producers:
  - {name: shop, exchange: events, reaches: [audit, search], messages: 150, rate: 200/s, persistent: true, confirm: async, window: 32, resend: true}
consumers:
  - {name: auditor, queue: audit, prefetch: 10, idempotency: unique-key}
  - {name: indexer, queue: search, prefetch: 10, effect: set}
chaos: [crash-node, reset-connection, lose-ack, lose-confirm, crash-consumer]
