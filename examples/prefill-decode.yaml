# Two prefill ranks (0, 1) hand KV caches to two decode ranks (2, 3).
# Row i, column j of a matrix is what rank i sends to rank j.
traffic_patterns:
  # These two have different senders, so they overlap, and both end at rank 2.
  - name: long-prompt
    matrix_file: long-prompt.txt
    sleep_before_launch_sec: 0.01 # prefill compute
    metadata: {isl: 512}
  - name: short-prompt
    matrix:
      - [0, 0, 0, 0]
      - [0, 0, 16M, 0]
      - [0, 0, 0, 0]
      - [0, 0, 0, 0]
    sleep_before_launch_sec: 0.01
    metadata: {isl: 128}

  # This one needs both senders, so it waits for the two above.
  - name: pulled-by-decode
    matrix:
      - [0, 0, 0, 8M]
      - [0, 0, 0, 8M]
      - [0, 0, 0, 0]
      - [0, 0, 0, 0]
    xfer_op: READ
    shards: 4
