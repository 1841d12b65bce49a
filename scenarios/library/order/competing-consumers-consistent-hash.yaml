# The routing key is the business key, and each binding's key is a weight.
description: A consistent-hash exchange does the hashing
base: competing-consumers
queues:
  - {name: events, drop: true}
  - {name: events.1, arguments: {x-single-active-consumer: true}}
  - {name: events.2, arguments: {x-single-active-consumer: true}}
consumers:
  - {name: projector, queue: events.1}
  - {name: projector2, queue: events.2, instances: 2, prefetch: 5, work: {uniform: [1ms, 10ms]}, idempotency: unique-key}
exchanges: [{name: events, type: x-consistent-hash}]
bindings: [{source: events, destination: events.1, routing_key: "1"}, {source: events, destination: events.2, routing_key: "1"}]
producers: [{name: shop, exchange: events, routing_key: "customer-{key}"}]
