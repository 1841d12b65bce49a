# When they are back they barely outpace the producer, so the backlog hardly shrinks, and a second
# outage adds to it.
description: The consumers are down for four hours, and a million messages pile up
seeds: 1
queues: [{name: events}]
producers:
  - {name: feed, routing_key: events, phases: [{rate: 70/s, for: 8h}], persistent: true}
consumers:
  - {name: writer, queue: events, prefetch: 100, work: 13ms, max_backlog: 1100000}
faults:
  - {kind: stop-consumer, target: writer, at: 1min, for: 4h}
  - {kind: stop-consumer, target: writer, at: 7h, for: 1h}
expect: [backlog]
