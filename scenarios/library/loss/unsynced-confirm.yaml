# On 4.x a confirm follows the write, with no fsync. That survives a crash of the process, but not a
# loss of power.
description: A classic queue confirms before the disk has synced
broker: {version: "4.2"}
queues: [{name: orders}]
producers:
  - {name: shop, routing_key: orders, messages: 200, rate: 200/s, persistent: true, confirm: async, window: 32, resend: true}
consumers:
  - {name: billing, queue: orders, prefetch: 10, work: 10ms, idempotency: unique-key}
chaos: [power-loss]
expect: [no-loss]
