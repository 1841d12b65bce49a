# A queue delivers in order, but three instances work at once, so a quick message can
# finish before a slow one of the same key.
description: "key-order: three consumers share a queue"
queues:
  - name: accounts
    arguments: {x-single-active-consumer: false}
producers:
  - {name: bank, routing_key: accounts, messages: 300, rate: 300/s, keys: 5, persistent: true, confirm: each}
consumers:
  - name: ledger
    queue: accounts
    instances: 3
    prefetch: 5
    work: {exponential: 3ms}
    idempotency: unique-key
chaos: [crash-consumer]
expect: [key-order]
