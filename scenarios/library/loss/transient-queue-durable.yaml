# Now the exchange, the queue and the messages all outlast a restart.
description: Make the queue durable
base: transient-queue
queues: [{name: billing, durable: true}]
