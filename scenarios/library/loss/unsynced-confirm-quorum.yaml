# It syncs before it confirms, even on one node.
description: Use a quorum queue
base: unsynced-confirm
queues: [{name: orders, type: quorum}]
