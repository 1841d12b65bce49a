# The queue is down until its master is back, and loses nothing.
description: Promote only a synchronised mirror
base: sync-cut-short
policies: [{name: ha, definition: {ha-promote-on-failure: when-synced}}]
