# It must dead-letter at least once, or a crash at the moment of expiry can still lose a message.
description: Wait in a quorum queue with a TTL
base: delayed-node-wiped
queues:
  - name: wait
    type: quorum
    arguments:
      x-message-ttl: 600000
      x-dead-letter-exchange: ""
      x-dead-letter-routing-key: due
      x-dead-letter-strategy: at-least-once
      x-overflow: reject-publish
producers: [{name: shop, exchange: "", routing_key: wait, delay: null}]
