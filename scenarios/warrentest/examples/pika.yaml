base: billing.yaml
faults:
  - {kind: crash-consumer, target: billing, site: consumer/after-delivery, message: m40, for: 100ms}
  - {kind: lose-ack, target: billing, message: m70}
chaos: []
