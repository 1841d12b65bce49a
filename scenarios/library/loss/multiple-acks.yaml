# A quick worker's ack covers the deliveries that slower ones still have. If the process dies then,
# nothing brings those back.
description: Concurrent workers acknowledge with multiple
queues: [{name: jobs}]
producers:
  - {name: web, routing_key: jobs, messages: 200, rate: 200/s, persistent: true, confirm: async, window: 32, resend: true}
consumers:
  - {name: worker, queue: jobs, prefetch: 20, workers: 8, work: {exponential: 25ms}, cumulative_ack: 1, idempotency: unique-key}
chaos: [crash-consumer]
expect: [no-loss]
