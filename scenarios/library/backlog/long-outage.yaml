# When they are back they barely outpace the producer, so the backlog hardly shrinks, and a second
# outage adds to it.
description: The consumers are down for four hours, and a million messages pile up
seeds: 1
queues: [{name: events}]
producers:
  - {name: feed, routing_key: events, phases: [{rate: 70/s, for: 4h40min}], persistent: true}
consumers:
  - {name: writer, queue: events, start: 4h, prefetch: 100, work: 13ms, max_backlog: 1100000}
faults: [{kind: stop-consumer, target: writer, at: 4h10min, for: 30min}]
expect: [backlog]
