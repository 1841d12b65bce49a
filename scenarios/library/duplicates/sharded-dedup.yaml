# A unique index holds only within a shard. The duplicate comes a second later, and lands on another.
description: The dedup table is sharded by time
database: {shards: 4}
queues: [{name: debits}]
producers:
  - {name: shop, routing_key: debits, messages: 200, rate: 200/s, persistent: true, confirm: async, window: 32, resend: true}
consumers:
  - {name: ledger, queue: debits, prefetch: 10, work: 2ms, idempotency: unique-key, shard_by: time}
chaos: [lose-ack]
expect: [idempotent]
