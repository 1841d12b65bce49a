# Tags start from 1 on each channel, so the old one now names some other message. When the real ack of
# a tag then comes second, the broker closes the channel, and the buffer goes with it.
description: An old delivery tag is acknowledged on the reopened channel
queues: [{name: jobs}]
producers:
  - {name: web, routing_key: jobs, messages: 30, rate: 200/s, persistent: true, confirm: async, window: 32, resend: true}
consumers:
  - {name: worker, queue: jobs, prefetch: 30, work: {uniform: [1s, 3s]}, stale_acks: send, idempotency: unique-key}
chaos: {kinds: [reset-connection], faults: 8}
expect: [no-loss]
