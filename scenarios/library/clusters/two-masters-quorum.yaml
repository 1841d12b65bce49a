# A leader that has lost its majority can commit no delivery.
description: A quorum queue
base: two-masters
queues: [{name: orders, type: quorum}]
policies: [{name: ha, drop: true}]
