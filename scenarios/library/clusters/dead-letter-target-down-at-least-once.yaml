# The quorum queue keeps each dead letter until its target confirms it. That needs reject-publish too.
description: Dead-letter at least once
base: dead-letter-target-down
queues: [{name: orders, arguments: {x-dead-letter-strategy: at-least-once, x-overflow: reject-publish}}]
