# One 8,192-token Kimi-K2.5 request: 15,616 scattered pages, a transfer each.
# Compare it with kimi-8k-bounce.yaml.
# Written by: ctperf generate --model kimi-k2.5 --dtype-size 1 --num-prefill-nodes 1 \
#   --num-decode-nodes 1 --ppn 1 --num-user-requests 1 --isl-mean 8192 --isl-scale 0 \
#   --flops-per-gpu inf --page-size 32 --access-pattern layer
world_size: 2
iters: 10
isolation_iters: 5
traffic_patterns:
- name: "request_0"
  block_size: 18432
  metadata: {"isl":8192}
  flows:
  - {src: 0, dst: 1, size: 287834112}
