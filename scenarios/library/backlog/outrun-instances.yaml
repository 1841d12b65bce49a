# Three take 500 a second between them.
description: Run more instances
base: outrun
consumers: [{name: writer, instances: 3}]
