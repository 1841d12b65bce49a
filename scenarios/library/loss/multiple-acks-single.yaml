# Each worker speaks for its own delivery alone.
description: Acknowledge one at a time
base: multiple-acks
consumers: [{name: worker, cumulative_ack: 0}]
