# Only the bad message is counted against, and it is parked.
description: A dead-letter exchange, and a prefetch of one
base: crashing-message
queues: [{name: orders, arguments: {x-dead-letter-exchange: "", x-dead-letter-routing-key: orders.dead}}, {name: orders.dead, type: quorum}]
consumers: [{name: billing, prefetch: 1}]
