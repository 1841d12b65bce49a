# It keeps trying until the queue is back.
description: Subscribe again
base: ignored-cancel
consumers: [{name: billing, on_cancel: resubscribe}]
