# The message waits there for someone to look.
description: Reject it to a dead-letter queue
base: swallowed-error
queues: [{name: orders, arguments: {x-dead-letter-exchange: "", x-dead-letter-routing-key: orders.dead}}, {name: orders.dead}]
consumers: [{name: billing, on_error: reject}]
