# The broker forgets each message as it sends it. The crash takes the one in hand, and all those in
# the consumer's buffer.
description: A consumer with auto-ack crashes
queues: [{name: jobs}]
producers:
  - {name: web, routing_key: jobs, messages: 200, rate: 200/s, persistent: true, confirm: async, window: 32, resend: true}
consumers:
  - {name: worker, queue: jobs, prefetch: 10, work: 8ms, ack: auto, idempotency: unique-key}
chaos: [crash-consumer]
expect: [no-loss]
