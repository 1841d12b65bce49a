# The smallest set-up that is safe: a replicated queue, confirms with resend, an ack after the effect,
# and a unique key for the duplicates that those bring.
description: One producer, one queue, one consumer
broker: {nodes: 3}
queues: [{name: hello, type: quorum}]
producers:
  - {name: sender, routing_key: hello, messages: 200, rate: 200/s, keys: 5, persistent: true, confirm: each, resend: true}
consumers:
  - {name: receiver, queue: hello, prefetch: 10, idempotency: unique-key}
chaos: [crash-node, reset-connection, lose-ack, lose-confirm]
