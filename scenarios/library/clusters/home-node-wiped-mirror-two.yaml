# That halves the traffic between nodes. A new mirror starts on the third when one is lost.
description: Keep exactly two copies
base: home-node-wiped
policies:
  - {name: ha, pattern: ^orders$, definition: {ha-mode: exactly, ha-params: 2, ha-sync-mode: automatic, ha-promote-on-failure: when-synced}}
