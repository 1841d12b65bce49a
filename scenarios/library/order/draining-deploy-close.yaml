# The running handler finishes first. The buffer goes back to the queue in order, and only then does
# the standby take over.
description: Close the channel instead
base: draining-deploy
consumers: [{name: projector, on_stop: close}]
