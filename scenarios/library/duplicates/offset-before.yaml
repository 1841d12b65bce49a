# After a crash between the two, the consumer resumes past a message that it never applied.
description: A stream's offset is committed before the effect
broker: {nodes: 3}
queues: [{name: ledger.log, type: stream}]
producers:
  - {name: shop, routing_key: ledger.log, messages: 200, rate: 200/s, confirm: each}
consumers:
  - {name: ledger, queue: ledger.log, prefetch: 10, work: 2ms, arguments: {x-stream-offset: first}, commit_offset: before}
chaos: [crash-consumer]
expect: [no-loss]
