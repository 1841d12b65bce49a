# It must be longer than the furthest that a task is ever put off.
description: Raise the timeout
base: held-until-due
broker: {consumer_timeout: 3h}
