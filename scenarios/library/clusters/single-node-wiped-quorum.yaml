# A majority has each message before it is confirmed.
description: Three nodes and a quorum queue
base: single-node-wiped
broker: {nodes: 3}
queues: [{name: orders, type: quorum}]
