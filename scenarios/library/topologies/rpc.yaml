# A call succeeds when its reply comes. One that times out is sent again under the same correlation
# id, so the server must recognise it, and reply again.
description: Requests and replies, with a timeout and retries
broker: {nodes: 3}
queues: [{name: requests, type: quorum}, {name: replies, type: quorum}]
producers:
  - {name: client, routing_key: requests, messages: 100, rate: 100/s, rpc: {reply_to: replies, timeout: 2s, attempts: 5}}
consumers:
  - {name: server, queue: requests, prefetch: 10, work: 3ms, idempotency: unique-key, publish: {reply: true}}
chaos: [crash-node, reset-connection, lose-ack, crash-consumer]
