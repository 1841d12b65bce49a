# Now the exchange, the queue and the messages all outlast a restart.
description: Mark the messages persistent
base: transient-message
producers: [{name: shop, persistent: true}]
