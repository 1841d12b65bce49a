# After a crash between the two, the consumer resumes at a message that it has applied.
description: A stream's offset is committed after the effect
broker: {nodes: 3}
queues: [{name: ledger.log, type: stream}]
producers:
  - {name: shop, routing_key: ledger.log, messages: 200, rate: 200/s, confirm: each}
consumers:
  - {name: ledger, queue: ledger.log, prefetch: 10, work: 2ms, arguments: {x-stream-offset: first}, commit_offset: after}
chaos: [crash-consumer]
expect: [idempotent]
