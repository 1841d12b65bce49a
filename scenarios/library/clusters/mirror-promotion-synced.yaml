# A new mirror gets the backlog, and is not promoted until it has. See sync-cut-short for why it takes
# both.
description: Automatic sync, and when-synced
base: mirror-promotion
policies: [{name: ha, definition: {ha-sync-mode: automatic, ha-promote-on-failure: when-synced}}]
