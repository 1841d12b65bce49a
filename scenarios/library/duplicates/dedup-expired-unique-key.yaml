# The message's id goes into a unique column together with the effect, so a second copy changes
# nothing.
description: A unique key in the effect's transaction
base: dedup-expired
consumers: [{name: ledger, idempotency: unique-key, dedup_ttl: null}]
