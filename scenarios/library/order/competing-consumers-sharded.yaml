# A key always goes to the same queue. Its second instance only stands by.
description: The producer hashes keys over queues, each with one active consumer
base: competing-consumers
queues:
  - {name: events, drop: true}
  - {name: events.1, arguments: {x-single-active-consumer: true}}
  - {name: events.2, arguments: {x-single-active-consumer: true}}
consumers:
  - {name: projector, queue: events.1}
  - {name: projector2, queue: events.2, instances: 2, prefetch: 5, work: {uniform: [1ms, 10ms]}, idempotency: unique-key}
producers: [{name: shop, routing_key: "events.{shard}", shards: 2}]
