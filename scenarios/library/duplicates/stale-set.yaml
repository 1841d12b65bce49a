# A set is harmless to repeat only until another message has written its row. Here several messages
# share a key.
description: A plain set comes again, over a later value
queues: [{name: prices}]
producers:
  - {name: feed, routing_key: prices, messages: 300, rate: 2000/s, keys: 3, persistent: true, confirm: async, window: 32, resend: true}
consumers:
  - {name: catalogue, queue: prices, prefetch: 10, effect: set}
chaos: [lose-confirm]
expect: [idempotent]
