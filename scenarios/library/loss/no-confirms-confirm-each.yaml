# The caller hears of every failure. It costs a round trip and a flush for each message.
description: Wait for each confirm
base: no-confirms
producers: [{name: shop, confirm: each}]
