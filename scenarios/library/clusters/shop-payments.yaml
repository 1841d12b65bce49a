# The clients do everything right. The policy ha-default keeps two copies of payments.capture but
# syncs by hand, so the mirror that replaces a crashed one never gets the backlog. `warren show
# shop-3.10.json` prints the export.
description: A real export loses confirmed payments to an unsynchronised mirror
definitions: shop-3.10.json
vhost: shop
broker: {nodes: 3}
producers:
  - name: checkout
    exchange: payments
    routing_key: capture
    reaches: [payments.capture]
    messages: 1000
    rate: 100/s
    persistent: true
    confirm: async
    window: 32
    mandatory: true
    resend: true
consumers:
  - name: capture
    queue: payments.capture
    prefetch: 10
    work: {uniform: [10ms, 30ms]}
    idempotency: unique-key
chaos: [crash-node]
expect: [no-loss]
