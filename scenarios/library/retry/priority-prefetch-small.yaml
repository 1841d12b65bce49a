# An urgent message then waits behind at most that many.
description: Keep the prefetch small
base: priority-prefetch
consumers: [{name: worker, prefetch: 2}]
