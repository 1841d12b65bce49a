# A message waits until the one before it of its key is confirmed.
description: Keep one in flight for each key
base: pipelined-resend
producers: [{name: shop, one_per_key: true}]
