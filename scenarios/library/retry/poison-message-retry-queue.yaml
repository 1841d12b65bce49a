# The queue moves on while a failed message waits. After three rounds the consumer publishes it to the
# parking queue.
description: A retry queue with a TTL, counted by x-death
base: poison-message
queues:
  - {name: orders, arguments: {x-dead-letter-routing-key: orders.wait}}
  - {name: orders.wait, arguments: {x-message-ttl: 3000, x-dead-letter-exchange: "", x-dead-letter-routing-key: orders}}
consumers:
  - name: billing
    on_error: reject
    max_deaths: 3
    on_max_deaths: publish
    error_route: {routing_key: orders.dead, persistent: true, confirm: true}
