# Each message names the one before it, and its worker waits for that.
description: Retry until the key's previous message has been applied
base: concurrent-workers
consumers: [{name: projector, wait_for_predecessor: 5ms}]
