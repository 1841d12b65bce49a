# This shows that the missing fsync is the whole cause. It is no fix: RabbitMQ cannot be set to do it.
description: What if classic queues synced first? (No such setting exists)
base: unsynced-confirm
broker: {what_if_synced: true}
