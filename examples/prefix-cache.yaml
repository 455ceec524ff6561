# Two prefill ranks read three quarters of a cache from storage, compute the
# rest, and send it all to two decode ranks, which write it back. Meanwhile a
# fifth rank offloads a cache of its own.
traffic_patterns:
  - name: cache-hit
    matrix:
      - [0, 0, 32M, 0, 0]
      - [0, 0, 0, 32M, 0]
      - [0, 0, 0, 0, 0]
      - [0, 0, 0, 0, 0]
      - [0, 0, 0, 0, 0]
    storage: {read: [24M, 24M], write: [0, 0, 8M, 8M]}
    sleep_before_launch_sec: 0.005
    decode_compute_sec: 0.002
  - name: offload
    storage: {write: [0, 0, 0, 0, 64M]}
