# A sale brings 30,000 orders in five minutes, on top of the usual five a second.
seeds: 3
queues: [{name: orders}]
producers:
  - name: shop
    routing_key: orders
    phases: [{rate: 5/s, for: 1min}, {rate: 105/s, for: 5min}, {rate: 5/s, for: 1h}]
    persistent: true
    confirm: async
consumers:
  - {name: billing, queue: orders, prefetch: 10, work: {exponential: 100ms}}
network: {latency: 20ms}
