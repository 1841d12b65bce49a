# Each bad message holds the queue up for twelve seconds.
description: Five attempts three seconds apart, then dead-letter
base: poison-message
consumers: [{name: billing, retry: {attempts: 5, delay: 3s}, on_error: reject}]
