# Only the side that acts can know whether it has.
description: Send an idempotency key that the callee honours
base: email-twice
consumers: [{name: mailer, idempotency: callee-key}]
