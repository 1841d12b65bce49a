# One publisher, as fast as it can go, and no consumer.
seeds: 3
broker: {version: "3.10", nodes: 3}
queues: [{name: orders}]
policies:
  - {name: ha, pattern: ^orders$, definition: {ha-mode: exactly, ha-params: 1}}
producers:
  - {name: shop, node: n1, routing_key: orders, messages: 5000, size: 1kB, persistent: true, confirm: async}
