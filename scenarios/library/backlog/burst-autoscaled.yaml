# The backlog still grows while they start up, so the bound must allow for that.
description: Add instances as the queue deepens
base: burst
consumers: [{name: billing, autoscale: {max: 8, per_instance: 200, every: 10s, start_up: 20s, cool_down: 1min}}]
