# Different keys still run side by side.
description: Give each worker a lane of keys
base: concurrent-workers
consumers: [{name: projector, lanes: true}]
