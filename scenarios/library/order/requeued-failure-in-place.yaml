# The consumer keeps the message, and all behind it wait. Its attempts must outlast the trouble.
description: Retry in place
base: requeued-failure
consumers: [{name: projector, retry: {attempts: 20, delay: 10ms, multiplier: 2, max_delay: 10s}}]
