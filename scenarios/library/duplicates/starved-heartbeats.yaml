# The broker drops the silent connection and delivers the message again. Its ack can never get
# through, so that goes on for ever.
description: A handler on the I/O thread starves the heartbeats
seeds: 5
queues: [{name: videos}]
producers:
  - {name: web, routing_key: videos, messages: 3, persistent: true, confirm: async, window: 32, resend: true}
consumers:
  - {name: encoder, queue: videos, prefetch: 1, work: 5min, blocks_io: true, effect: external}
expect: [idempotent, drains]
