# The broker was told that they were safe when they were pushed.
description: The cache restarts with acknowledged messages on its list
seeds: 30
queues: [{name: imports}]
producers:
  - {name: import, routing_key: imports, messages: 300, rate: 10000/s, persistent: true, confirm: async, window: 32, resend: true}
consumers:
  - {name: importer, queue: imports, prefetch: 50, defer: {store: cache, every: 100ms, take: 25}, idempotency: unique-key}
chaos: [cache-wipe, crash-consumer]
expect: [no-loss]
