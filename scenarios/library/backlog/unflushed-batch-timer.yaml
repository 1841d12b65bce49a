# No message waits for more than 200 ms.
description: Flush on a timer too
base: unflushed-batch
producers: [{name: agent, batch: {wait: 200ms}}]
