# Its backlog is on disk, and raises no alarm.
description: Make the queue lazy
base: blocked-connection
queues: [{name: images, arguments: {x-queue-mode: lazy}}]
