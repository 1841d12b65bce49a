# Every half hour the broker takes the task back and delivers it again, while the old copy still waits
# in memory. All of them run.
description: A task is held unacknowledged until it is due
seeds: 10
queues: [{name: tasks}]
producers:
  - {name: web, routing_key: tasks, messages: 20, rate: 1/s, due_after: 2h, persistent: true, confirm: async, window: 32, resend: true}
consumers:
  - {name: scheduler, queue: tasks, hold_until_due: true, effect: external}
expect: [idempotent]
