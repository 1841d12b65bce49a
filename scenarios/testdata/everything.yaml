# As many features and faults at once as one scenario can have, for tests of determinism.
broker: {version: "3.10", nodes: 3, partition_handling: autoheal, net_ticktime: 5s}
exchanges:
  - {name: orders, type: topic, arguments: {alternate-exchange: rest}}
  - {name: rest, type: fanout, durable: false}
  - {name: regions, type: headers}
queues:
  - {name: work, arguments: {x-max-priority: 3, x-dead-letter-exchange: "", x-dead-letter-routing-key: wait}}
  - {name: wait, node: n2, arguments: {x-message-ttl: 50, x-dead-letter-exchange: "", x-dead-letter-routing-key: work}}
  - {name: eu, node: n3, arguments: {x-max-length: 20, x-single-active-consumer: true}}
  - {name: unrouted, durable: false}
bindings:
  - {source: orders, destination: work, routing_key: "order.#"}
  - {source: orders, destination: regions, destination_type: exchange, routing_key: "*.created"}
  - {source: regions, destination: eu, arguments: {x-match: any, region: eu, tier: 1}}
  - {source: rest, destination: unrouted}
policies:
  - {name: two, pattern: "^(work|eu)", definition: {ha-mode: exactly, ha-params: 2}}
  - {name: all, pattern: "^w", definition: {ha-mode: all, ha-sync-mode: automatic, ha-sync-batch-size: 7}}
producers:
  - {name: shop, exchange: orders, routing_key: order.created, headers: {region: eu}, messages: 150, rate: 150/s, arrivals: poisson,
     keys: 7, persistent: true, confirm: async, window: 8, resend: true, confirm_timeout: 3s, heartbeat: 2s}
  - {name: urgent, exchange: orders, routing_key: order.late, priority: 3, expiration: 200ms, messages: 50, rate: 50/s, confirm: tx,
     commit: after-publish, rollback: 4%}
  - {name: stray, exchange: orders, routing_key: other, messages: 30, rate: 30/s, commit: before-publish}
consumers:
  - {name: billing, queue: work, instances: 2, workers: 3, prefetch: 5, work: {exponential: 20ms}, fail: {transient: 10%},
     on_error: reject, idempotency: lease, lease: 1s, heartbeat: 2s}
  - {name: mail, queue: eu, instances: 2, work: {uniform: [1ms, 15ms]}, effect: external, idempotency: version}
  - {name: sweep, queue: unrouted, ack: auto, effect: set}
chaos:
  faults: 8
  nodes_down: 2
  kinds: [drop-packets, delay, reset-connection, blackhole, lose-ack, lose-confirm, partition, crash-node, power-loss, stop-node,
          wipe-node, pause-node, slow-disk, crash-consumer, stop-consumer, pause-consumer, crash-producer, store-outage,
          store-timeout, cache-wipe]
