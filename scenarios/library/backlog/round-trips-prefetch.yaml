# The next message is already there.
description: Raise the prefetch
base: round-trips
consumers: [{name: writer, prefetch: 20}]
