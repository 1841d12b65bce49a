# The ack follows the insert. A job tries each row again every minute.
description: Park it in a table, and compensate later
base: swallowed-error
consumers: [{name: billing, on_error: park, compensate: {every: 1min}}]
