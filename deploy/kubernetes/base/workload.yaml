# A rank for each of the Job's completions.
world_size: 2
iters: 20
traffic_patterns:
- {name: write, mem_type: cuda, xfer_op: WRITE, flows: [{src: 0, dst: 1, size: 512M}]}
- {name: read, mem_type: cuda, xfer_op: READ, flows: [{src: 1, dst: 0, size: 512M}]}
