# It can die between the confirm and the mark.
description: A single relay can still repeat
base: two-relays
producers: [{name: shop, outbox: {relays: 1}}]
expect: [idempotent]
