# The broker sorts only what is waiting in the queue, and here nothing ever is. The backlog is in the
# consumer, in order of arrival.
description: A priority queue has a consumer with no prefetch limit
queues: [{name: jobs, arguments: {x-max-priority: 5}}]
producers:
  - {name: web, routing_key: jobs, mix: [{priority: 1, weight: 9}, {priority: 5}], messages: 200, rate: 400/s, persistent: true, confirm: async, window: 32, resend: true}
consumers:
  - {name: worker, queue: jobs, prefetch: 0, work: 10ms, max_overtakes: 5, idempotency: unique-key}
expect: [priority]
