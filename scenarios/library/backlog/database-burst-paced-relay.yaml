# The relay passes on 250 a second, which leaves the database room.
description: Relay the import from a queue of its own, sleeping between messages
base: database-burst
queues: [{name: imports}]
producers: [{name: import, routing_key: imports}]
consumers:
  - {name: relay, queue: imports, prefetch: 10, work: 3ms, effect: none, publish: {routing_key: writes, persistent: true, confirm: true}}
