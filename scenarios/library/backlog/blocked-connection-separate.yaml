# The acks get through, and the backlog drains until the alarm clears.
description: Publish on a separate connection
base: blocked-connection
consumers: [{name: resizer, publish: {connection: separate}}]
