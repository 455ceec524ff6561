# One flow at six sizes: a run of it tells latency from bandwidth for `ctperf fit`.
world_size: 2
traffic_patterns:
  - {name: 4K, flows: [{src: 0, dst: 1, size: 4K}]}
  - {name: 64K, flows: [{src: 0, dst: 1, size: 64K}]}
  - {name: 512K, flows: [{src: 0, dst: 1, size: 512K}]}
  - {name: 2M, flows: [{src: 0, dst: 1, size: 2M}]}
  - {name: 8M, flows: [{src: 0, dst: 1, size: 8M}]}
  - {name: 32M, flows: [{src: 0, dst: 1, size: 32M}]}
