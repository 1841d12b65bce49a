# A rejected message waits five seconds and comes back. After three rounds it goes to a consumer that
# undoes the order.
description: Retry after a delay, then dead-letter to a compensating consumer
base: fan-out-failure
queues:
  - {name: stock, arguments: {x-dead-letter-exchange: "", x-dead-letter-routing-key: stock.wait}}
  - {name: stock.wait, arguments: {x-message-ttl: 5000, x-dead-letter-exchange: "", x-dead-letter-routing-key: stock}}
  - {name: stock.dead}
consumers:
  - {name: stock, max_deaths: 3, on_max_deaths: publish, error_route: {routing_key: stock.dead, persistent: true, confirm: true}}
  - {name: compensator, queue: stock.dead, prefetch: 10, idempotency: unique-key}
