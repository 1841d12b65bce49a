# Dead-lettering has no confirm. The source forgets the message whether or not the target gets it.
description: A dead letter goes to a queue that is down
broker: {nodes: 3}
queues:
  - {name: orders, type: quorum, arguments: {x-dead-letter-exchange: "", x-dead-letter-routing-key: orders.dead}}
  - {name: orders.dead, node: n3}
producers:
  - {name: shop, routing_key: orders, messages: 200, rate: 200/s, persistent: true, confirm: async, window: 32, resend: true}
consumers:
  - {name: billing, queue: orders, prefetch: 10, fail: {poison: 5%}, on_error: reject, idempotency: unique-key}
faults: [{kind: stop-node, target: n3, at: 300ms, for: 5s}]
expect: [no-loss]
