# One transaction costs about the same for fifty rows as for one.
description: Write a batch at a time
base: outrun
consumers: [{name: writer, prefetch: 100, batch: {size: 50, wait: 100ms, each: 100us}}]
