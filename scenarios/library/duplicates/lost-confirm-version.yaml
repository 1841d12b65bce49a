# The update names the version that it makes, and does nothing if the row has it already.
description: An optimistic version
base: lost-confirm
consumers: [{name: ledger, idempotency: version}]
