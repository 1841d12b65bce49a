# Only the head of a queue expires. An order that should be cancelled after ten minutes waits behind a
# reminder that is due in ten days.
description: Different TTLs share one delay queue
seeds: 20
queues: [{name: due}, {name: wait, arguments: {x-dead-letter-exchange: "", x-dead-letter-routing-key: due}}]
producers:
  - name: shop
    routing_key: wait
    mix: [{expiration: 10min, due_after: 10min}, {expiration: 10d, due_after: 10d}]
    deadline: 5s
    messages: 100
    rate: 1/min
    persistent: true
    confirm: async
    window: 32
    resend: true
  - {name: push, routing_key: wait, expiration: 5h, due_after: 5h, deadline: 5s, phases: [{rate: 1/5h, for: 2d}], persistent: true, confirm: async, window: 32, resend: true}
consumers:
  - {name: scheduler, queue: due, prefetch: 10, idempotency: unique-key}
expect: [deadline]
