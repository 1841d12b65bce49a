# A relay publishes the rows of the outbox, and marks those that are confirmed.
description: Write the message in the same transaction
base: commit-then-publish
producers: [{name: shop, outbox: {every: 100ms}}]
