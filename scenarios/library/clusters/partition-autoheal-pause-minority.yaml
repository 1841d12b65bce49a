# The side without a majority confirms nothing, and closes its clients' connections.
description: Pause the minority
base: partition-autoheal
broker: {partition_handling: pause_minority}
