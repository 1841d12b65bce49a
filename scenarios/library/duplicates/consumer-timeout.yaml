# The 30 minutes run from the delivery, so they include the wait in the consumer's buffer. The broker
# closes the channel under a running handler.
description: Deliveries outlast consumer_timeout
seeds: 10
queues: [{name: reports}]
producers:
  - {name: web, routing_key: reports, messages: 20, persistent: true, confirm: async, window: 32, resend: true}
consumers:
  - {name: renderer, queue: reports, prefetch: 10, work: 7min, effect: external}
expect: [idempotent]
