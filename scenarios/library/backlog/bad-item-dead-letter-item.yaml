# The consumer publishes the bad item by itself, and acknowledges the batch.
description: Dead-letter that item, and go on
base: bad-item
queues: [{name: debits.dead}]
consumers: [{name: ledger, on_error: publish, error_route: {routing_key: debits.dead, persistent: true, confirm: true}}]
