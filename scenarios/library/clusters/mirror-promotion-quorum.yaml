# A majority has each message before it is confirmed, and only a member that has them all can be
# elected.
description: Use a quorum queue
base: mirror-promotion
queues: [{name: orders, type: quorum}]
policies: [{name: ha, drop: true}]
