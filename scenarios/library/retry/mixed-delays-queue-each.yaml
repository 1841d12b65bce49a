# Within a queue, messages then expire in the order that they came.
description: One queue for each delay
base: mixed-delays
queues:
  - {name: wait, drop: true}
  - {name: wait.10min, arguments: {x-dead-letter-exchange: "", x-dead-letter-routing-key: due}}
  - {name: wait.5h, arguments: {x-dead-letter-exchange: "", x-dead-letter-routing-key: due}}
  - {name: wait.10d, arguments: {x-dead-letter-exchange: "", x-dead-letter-routing-key: due}}
producers:
  - name: shop
    mix: [{routing_key: wait.10min, expiration: 10min, due_after: 10min}, {routing_key: wait.10d, expiration: 10d, due_after: 10d}]
  - {name: push, routing_key: wait.5h}
