# As safe as a subscription, at a round trip for each message and a wait whenever the queue is empty.
description: A consumer polls with basic.get
broker: {nodes: 3}
queues: [{name: jobs, type: quorum}]
producers:
  - {name: web, routing_key: jobs, messages: 100, rate: 100/s, persistent: true, confirm: async, window: 32, resend: true}
consumers:
  - {name: cron, queue: jobs, poll: 200ms, idempotency: unique-key}
chaos: [crash-node, reset-connection, lose-ack, lose-confirm, crash-consumer]
