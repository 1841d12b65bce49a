# The crash then fails those messages, and the caller knows.
description: Report success on the confirm
base: lost-batch
producers: [{name: agent, tell_caller: when-sure}]
