# The claim expires, so the work is never skipped. A crash between the effect and the mark still has
# it done twice.
description: A lease with a completion mark loses nothing, but can repeat
base: setnx
consumers: [{name: ledger, idempotency: lease, lease: 5s}]
expect: [idempotent]
