# One instance keeps up with 20 a second with ease, and needs several minutes more to work off a burst
# of two and a half.
description: A sale brings ten times the usual traffic
seeds: 3
queues: [{name: orders}]
producers:
  - name: shop
    routing_key: orders
    phases: [{rate: 20/s, for: 1min}, {rate: 20/s, to: 200/s, for: 30s}, {rate: 200/s, for: 2min}, {rate: 20/s, for: 2min}]
    arrivals: poisson
    persistent: true
    confirm: async
    window: 32
    resend: true
consumers:
  - {name: billing, queue: orders, prefetch: 10, work: 20ms, max_backlog: 8000, idempotency: unique-key}
expect: [backlog]
