# A cluster replicates definitions, not messages. On 3.10 the other nodes confirm and drop what is
# published to a queue whose node is down.
description: A cluster's queue lives on one node, which goes down
broker: {version: "3.10", nodes: 3}
queues: [{name: orders}]
producers:
  - {name: shop, routing_key: orders, messages: 200, rate: 200/s, persistent: true, confirm: async, window: 32, resend: true}
consumers:
  - {name: billing, queue: orders, prefetch: 10, work: 10ms, idempotency: unique-key}
chaos: [crash-node]
expect: [no-loss]
