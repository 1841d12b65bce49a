# Heartbeats go on while it works.
description: Run the handler off the I/O thread
base: starved-heartbeats
consumers: [{name: encoder, blocks_io: false}]
