# What the database cannot take within 100 ms steps aside. A paced replayer sends it back once the
# shop is quiet.
description: Let it expire into a dead-letter queue, and replay that later
base: database-burst
queues: [{name: writes, arguments: {x-dead-letter-exchange: "", x-dead-letter-routing-key: writes.later}}, {name: writes.later}]
producers: [{name: import, expiration: 100ms}]
consumers:
  - {name: replayer, queue: writes.later, start: 15s, prefetch: 10, work: 3ms, effect: none, publish: {routing_key: writes, persistent: true, confirm: true}}
