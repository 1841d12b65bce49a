# What reaches the limit is parked.
description: Give the queue a dead-letter exchange
base: delivery-limit
queues: [{name: orders, arguments: {x-dead-letter-exchange: "", x-dead-letter-routing-key: orders.dead}}, {name: orders.dead, type: quorum}]
