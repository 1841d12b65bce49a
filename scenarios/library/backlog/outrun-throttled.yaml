# The backlog moves to its caller, and shows as latency.
description: Throttle the producer
base: outrun
producers: [{name: feed, throttle: 150/s}]
