# The queue behind it is replicated. Until they are due, the messages are only on the node that took
# them.
description: The node that holds a delayed exchange's messages is wiped
broker: {nodes: 3}
exchanges: [{name: later, type: x-delayed-message, arguments: {x-delayed-type: fanout}}]
queues: [{name: due, type: quorum}]
bindings: [{source: later, destination: due}]
producers:
  - {name: shop, exchange: later, delay: 10min, messages: 100, rate: 1/s, persistent: true, confirm: async, window: 32, resend: true}
consumers:
  - {name: scheduler, queue: due, prefetch: 10, idempotency: unique-key}
chaos: [wipe-node]
expect: [no-loss]
