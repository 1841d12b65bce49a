# It must cover a whole prefetch of handlers, one after another.
description: Raise the timeout
base: consumer-timeout
broker: {consumer_timeout: 2h}
