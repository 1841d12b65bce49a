# Only one instance receives at a time. When it dies, what it held goes back to the
# head of the queue before the next one starts.
description: "A single active consumer"
queues:
  - name: accounts
    arguments: {x-single-active-consumer: true}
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
