# With automatic sync, and no promotion of a mirror that lacks messages.
description: Mirror it on every node
base: home-node-wiped
policies: [{name: ha, pattern: ^orders$, definition: {ha-mode: all, ha-sync-mode: automatic, ha-promote-on-failure: when-synced}}]
