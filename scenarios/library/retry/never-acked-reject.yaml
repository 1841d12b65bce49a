# The message is parked, and its place is free again.
description: Reject it
base: never-acked
consumers: [{name: billing, on_error: reject}]
