# Two ranks send to a third at once. Run it with `ctperf single`.
iters: 100
traffic_pattern:
  name: incast
  matrix:
    - [0, 0, 16M]
    - [0, 0, 16M]
    - [0, 0, 0]
