# The relay never sleeps: the delay queue does the pacing.
description: Relay it through a delay queue, with TTLs 4 ms apart
base: database-burst
queues: [{name: imports}, {name: imports.wait, arguments: {x-dead-letter-exchange: "", x-dead-letter-routing-key: writes}}]
producers: [{name: import, routing_key: imports}]
consumers:
  - name: relay
    queue: imports
    prefetch: 10
    work: 0s
    effect: none
    publish: {routing_key: imports.wait, spacing: 4ms, persistent: true, confirm: true}
