# This replaces the export's policy of the same name.
description: Automatic sync, and when-synced
base: shop-payments
policies:
  - name: ha-default
    pattern: ^(payments|notifications|shop)\.
    apply-to: queues
    definition: {ha-mode: exactly, ha-params: 2, ha-sync-mode: automatic, ha-promote-on-failure: when-synced}
