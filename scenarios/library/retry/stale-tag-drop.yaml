# The message is delivered again, and the unique key skips it.
description: Drop the acks of a channel that is gone
base: stale-tag
consumers: [{name: worker, stale_acks: drop}]
