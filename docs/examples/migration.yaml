# One workload for the shop's export from before its move to 4.2, and from after.
definitions: shop-3.10.json
vhost: shop
broker: {nodes: 3}
producers:
  - {name: checkout, exchange: orders, routing_key: order.eu.created, messages: 200, rate: 100/s, persistent: true, confirm: async, resend: true, mandatory: true}
consumers:
  - {name: mailer, queue: notifications.email, prefetch: 10, work: 20ms, effect: external, idempotency: callee-key}
  - {name: warehouse, queue: orders.fulfilment, prefetch: 10, idempotency: unique-key}
chaos: [crash-node, wipe-node]
