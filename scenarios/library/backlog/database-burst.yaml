# The database takes 500 writes a second. An import of 2,000 rows fills the queue, and live orders
# wait behind it for seconds.
description: A bulk import overloads the database behind the consumers
seeds: 10
database: {connections: 5, latency: 10ms}
queues: [{name: writes}]
producers:
  - {name: shop, routing_key: writes, messages: 500, rate: 50/s, deadline: 500ms, persistent: true, confirm: async, window: 32, resend: true}
  - {name: import, routing_key: writes, start: 1s, messages: 2000, rate: 10000/s, persistent: true, confirm: async, window: 32, resend: true}
consumers:
  - {name: writer, queue: writes, prefetch: 20, workers: 20, work: 0s, idempotency: unique-key}
expect: [deadline]
