# Both copies then meet the same index.
description: Shard by the id
base: sharded-dedup
consumers: [{name: ledger, shard_by: id}]
