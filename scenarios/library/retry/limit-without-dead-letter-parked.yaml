# What would have been dropped is parked.
description: Give the queue a dead-letter exchange
base: limit-without-dead-letter
queues: [{name: orders, arguments: {x-dead-letter-exchange: "", x-dead-letter-routing-key: orders.dead}}, {name: orders.dead}]
