# It keeps the deadline. But the list is no queue: see cache-list-wiped.
description: Push it on a list in the cache, and drain that on a timer
base: database-burst
queues: [{name: imports}]
producers: [{name: import, routing_key: imports}]
consumers:
  - {name: importer, queue: imports, prefetch: 50, workers: 3, work: 0s, defer: {store: cache, every: 100ms, take: 25}, idempotency: unique-key}
