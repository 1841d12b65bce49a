# They need a prefetch that keeps them all busy.
description: Run more workers
base: outrun
consumers: [{name: writer, workers: 3, prefetch: 10}]
