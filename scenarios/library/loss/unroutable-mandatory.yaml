# The broker returns the message before it confirms, and the caller is told that it failed.
description: Publish as mandatory
base: unroutable
producers: [{name: shop, mandatory: true}]
