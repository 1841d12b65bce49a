# When its queue's node goes down, the consumer's own connection stays up. It gets a basic.cancel, and
# then never another message.
description: A consumer ignores the broker's cancel
broker: {nodes: 3}
queues: [{name: orders}]
producers:
  - {name: shop, routing_key: orders, messages: 200, rate: 200/s, persistent: true, confirm: async, window: 32, resend: true}
consumers:
  - {name: billing, node: n2, queue: orders, prefetch: 10, work: 10ms, on_cancel: ignore, idempotency: unique-key}
faults: [{kind: stop-node, target: n1, at: 500ms, for: 5s}]
expect: [drains]
