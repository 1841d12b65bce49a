name: "<script>alert(1)</script>|../x"
description: "=cmd() & <img src=x onerror=alert(1)> *b* `c` ]]>"
seeds: 5
exchanges: [{name: "../x", type: topic}]
queues: [{name: 订单队列, arguments: {x-dead-letter-exchange: "", x-dead-letter-routing-key: "=cmd()"}}, {name: "=cmd()"}, {name: "a|b"}]
bindings:
  - {source: "../x", destination: 订单队列, routing_key: "<b>.#"}
  - {source: "../x", destination: "a|b", routing_key: "#"}
producers: [{name: "<script>", exchange: "../x", routing_key: "<b>.1", messages: 100, rate: 100/s, persistent: true, confirm: async}]
consumers:
  - {name: 计费服务, queue: 订单队列, work: 15ms, prefetch: 5, fail: {poison: 10%}, on_error: reject}
  - {name: "@a|b", queue: "a|b", work: 12ms}
chaos: [lose-ack]
