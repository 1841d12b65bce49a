# It syncs on a majority of its nodes before it confirms.
description: Use a quorum queue
base: unsynced-confirm
broker: {nodes: 3}
queues: [{name: orders, type: quorum}]
