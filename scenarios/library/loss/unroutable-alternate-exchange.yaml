# Whatever no binding matches is parked in a queue.
description: Catch it with an alternate exchange
base: unroutable
exchanges: [{name: orders, arguments: {alternate-exchange: unmatched}}, {name: unmatched, type: fanout}]
queues: [{name: unmatched}]
bindings: [{source: unmatched, destination: unmatched}]
