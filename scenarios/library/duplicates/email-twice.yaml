# The call is made while the transaction is open. A crash rolls the key back, and not the e-mail.
description: A unique key cannot guard an e-mail
queues: [{name: receipts}]
producers:
  - {name: shop, routing_key: receipts, messages: 200, rate: 200/s, persistent: true, confirm: async, window: 32, resend: true}
consumers:
  - {name: mailer, queue: receipts, prefetch: 10, effect: external, idempotency: unique-key}
chaos: [crash-consumer]
expect: [idempotent]
