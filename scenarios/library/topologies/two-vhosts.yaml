# Each tenant's messages are owed to its own queue, so one that crossed over would be lost to it.
description: Two vhosts keep queues of one name apart
broker: {nodes: 3}
vhost: acme
queues: [{name: orders, vhost: acme, type: quorum}, {name: orders, vhost: globex, type: quorum}]
producers:
  - {name: acme-shop, routing_key: orders, messages: 100, rate: 100/s, persistent: true, confirm: async, window: 32, resend: true}
  - {name: globex-shop, vhost: globex, routing_key: orders, messages: 100, rate: 100/s, persistent: true, confirm: async, window: 32, resend: true}
consumers:
  - {name: acme-billing, queue: orders, prefetch: 10, idempotency: unique-key}
  - {name: globex-billing, vhost: globex, queue: orders, prefetch: 10, idempotency: unique-key}
chaos: [crash-node, reset-connection, lose-ack, lose-confirm, crash-consumer]
