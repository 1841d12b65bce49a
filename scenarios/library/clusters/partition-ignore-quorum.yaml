# Only the majority can confirm. Without the timeout, a publisher on the other side can wait for ever.
description: A quorum queue, with a confirm timeout
base: partition-ignore
queues: [{name: orders, type: quorum}]
policies: [{name: ha, drop: true}]
producers: [{name: east, confirm_timeout: 15s}, {name: west, confirm_timeout: 15s}]
