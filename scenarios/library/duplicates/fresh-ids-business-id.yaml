# Both come from the body, so every copy has the same.
description: Key on the business id and a fingerprint
base: fresh-ids
consumers: [{name: ledger, dedup_by: business-id}]
