# Each task goes to one worker. A worker that dies gives its tasks back to the others.
description: Three workers share a queue, round robin
broker: {nodes: 3}
queues: [{name: tasks, type: quorum}]
producers:
  - {name: web, routing_key: tasks, messages: 200, rate: 200/s, persistent: true, confirm: async, window: 32, resend: true}
consumers:
  - {name: worker, queue: tasks, instances: 3, prefetch: 1, work: {uniform: [2ms, 20ms]}, idempotency: unique-key}
chaos: [crash-node, reset-connection, lose-ack, lose-confirm, crash-consumer]
