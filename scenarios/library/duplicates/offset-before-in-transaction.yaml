# The two can then never disagree.
description: Store the offset in the effect's transaction
base: offset-before
consumers: [{name: ledger, commit_offset: with-effect}]
