# The set-up of the examples. The broker and these settings lose nothing: any failure is the code's.
broker: {nodes: 3}
queues:
  - {name: billing, type: quorum}
producers:
  - {name: checkout, routing_key: billing, messages: 100, rate: 100/s, persistent: true, confirm: async, resend: true}
consumers:
  - {name: billing, queue: billing, prefetch: 10, work: 20ms}
chaos: [crash-consumer, lose-ack, lose-confirm, crash-node]
