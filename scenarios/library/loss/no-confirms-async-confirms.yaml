# What is unconfirmed when the connection dies is sent again, so some messages arrive twice.
description: Keep a window of confirms, and resend
base: no-confirms
producers: [{name: shop, confirm: async, window: 100, resend: true}]
