# Now the exchange, the queue and the messages all outlast a restart.
description: Make the exchange durable
base: transient-exchange
exchanges: [{name: orders, durable: true}]
