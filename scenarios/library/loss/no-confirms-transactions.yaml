# As safe as a confirm, and as slow as waiting for each.
description: Commit each message
base: no-confirms
producers: [{name: shop, confirm: tx}]
