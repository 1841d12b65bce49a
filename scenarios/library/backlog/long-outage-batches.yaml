# With headroom, the first backlog is gone in minutes.
description: Catch up with batch writes
base: long-outage
consumers: [{name: writer, prefetch: 500, batch: {size: 200, wait: 1s, each: 100us}}]
