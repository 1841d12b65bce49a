# Only errors that may pass are requeued.
description: Do not retry a permanent error at all
base: poison-message
consumers: [{name: billing, on_permanent_error: reject}]
