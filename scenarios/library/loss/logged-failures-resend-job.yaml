# Each message is written to a table first, and marked when it is confirmed. Every ten seconds a job
# sends what is still unmarked.
description: A table of unconfirmed messages, and a job that resends them
base: logged-failures
producers: [{name: shop, tell_caller: null, outbox: {direct: true, every: 10s, min_age: 5s}}]
