# A mirrored queue with RabbitMQ's default policy settings. A quorum queue ignores the policy.
broker: {version: "3.10", nodes: 3}
queues: [{name: orders}]
policies:
  - {name: ha, pattern: ^orders$, definition: {ha-mode: exactly, ha-params: 2}}
producers:
  - {name: shop, routing_key: orders, messages: 500, rate: 100/s, persistent: true, confirm: async, resend: true}
consumers:
  - {name: billing, queue: orders, prefetch: 10, work: 20ms, idempotency: unique-key}
chaos: [crash-node]
