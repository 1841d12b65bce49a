# It waits for the consumer to come back.
description: Use a durable queue
base: auto-delete
queues: [{name: updates, durable: true, auto_delete: false}]
