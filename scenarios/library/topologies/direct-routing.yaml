# Errors go to both queues, and the rest to one.
description: A direct exchange sorts logs by severity
broker: {nodes: 3}
exchanges: [{name: logs, type: direct}]
queues: [{name: archive, type: quorum}, {name: pager, type: quorum}]
bindings:
  - {source: logs, destination: archive, routing_key: info}
  - {source: logs, destination: archive, routing_key: error}
  - {source: logs, destination: pager, routing_key: error}
producers:
  - name: app
    exchange: logs
    mix: [{routing_key: info, weight: 4, reaches: [archive]}, {routing_key: error, reaches: [archive, pager]}]
    messages: 150
    rate: 200/s
    persistent: true
    confirm: async
    window: 32
    resend: true
consumers:
  - {name: archiver, queue: archive, prefetch: 10, effect: insert, idempotency: unique-key}
  - {name: on-call, queue: pager, prefetch: 10, effect: external, idempotency: callee-key}
chaos: [crash-node, reset-connection, lose-ack, lose-confirm, crash-consumer]
