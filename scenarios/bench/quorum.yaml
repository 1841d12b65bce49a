# mirrored.yaml on a quorum queue.
broker: {version: "4.2", nodes: 3}
queues: [{name: work, type: quorum}]
producers:
  - {name: source, routing_key: work, messages: 1000000, rate: 5000/s, keys: 100, persistent: true, confirm: async, window: 32}
consumers:
  - {name: sink, queue: work, prefetch: 32, work: 10us}
