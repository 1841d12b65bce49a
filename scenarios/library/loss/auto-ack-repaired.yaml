# Whatever the consumer had not finished goes back to the queue.
description: Acknowledge after the effect
base: auto-ack
consumers: [{name: worker, ack: after}]
