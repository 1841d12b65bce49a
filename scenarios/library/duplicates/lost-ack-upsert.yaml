# The effect writes a row of the message's own, so a second copy writes the same row.
description: An upsert
base: lost-ack
consumers: [{name: ledger, idempotency: upsert}]
