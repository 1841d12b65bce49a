# The message carries the new value, not a change to it. That holds while each has a row to itself:
# see stale-set.
description: A plain set
base: lost-confirm
consumers: [{name: ledger, effect: set}]
