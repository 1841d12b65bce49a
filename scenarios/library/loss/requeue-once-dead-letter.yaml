# What is rejected is parked.
description: Give the queue a dead-letter exchange
base: requeue-once
queues: [{name: orders, arguments: {x-dead-letter-exchange: "", x-dead-letter-routing-key: orders.dead}}, {name: orders.dead}]
