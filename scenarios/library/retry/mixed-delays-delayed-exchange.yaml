# It keeps a timer for each message. See delayed-node-wiped for what that costs.
description: The x-delayed-message exchange
base: mixed-delays
exchanges: [{name: later, type: x-delayed-message, arguments: {x-delayed-type: fanout}}]
queues: [{name: wait, drop: true}]
bindings: [{source: later, destination: due}]
producers:
  - {name: shop, exchange: later, mix: [{delay: 10min}, {delay: 10d}]}
  - {name: push, exchange: later, expiration: null, delay: 5h}
