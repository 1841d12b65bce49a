# The update's own WHERE clause refuses the old value.
description: Write only a newer version
base: stale-set
consumers: [{name: catalogue, idempotency: version}]
