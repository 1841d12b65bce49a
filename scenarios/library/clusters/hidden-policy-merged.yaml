# The policy that wins says everything that the queue needs.
description: Put both in one policy
base: hidden-policy
policies: [{name: ttl, definition: {ha-mode: all, ha-sync-mode: automatic, ha-promote-on-failure: when-synced}}]
