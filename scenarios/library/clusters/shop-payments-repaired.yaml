# The same export, with its policy ha-default replaced.
description: "The same export with automatic sync and when-synced"
definitions: shop-3.10.json
vhost: shop
broker: {nodes: 3}
policies:
  - name: ha-default
    pattern: ^(payments|notifications|shop)\.
    apply-to: queues
    definition: {ha-mode: exactly, ha-params: 2, ha-sync-mode: automatic, ha-promote-on-failure: when-synced}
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
