# A rollback takes the outbox's row with it.
description: Write the message in the same transaction
base: publish-before-commit
producers: [{name: shop, commit: null, outbox: {every: 100ms}}]
