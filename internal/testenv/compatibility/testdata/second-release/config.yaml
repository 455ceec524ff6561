# This uses every key of a config that the first release lacked.
world_size: 3
iters: 6
warmup_iters: 1
isolation_iters: 6
max_in_flight: 2
summary_budget: {max_p99_end_to_end_ms: 60000, max_p99_queue_ms: 60000}
class_budgets:
  short: {max_p99_latency_ms: 60000}
traffic_patterns:
- name: logged
  class: short
  mem_type: cpu
  flows: [{src: 0, dst: 1, size: 64K}]
  block_size: 16K
  recorded:
  - {src: 0, dst: 1, bytes: 64K, descriptors: 4, prepare_ms: 0.3, queue_ms: 0.05, transfer_ms: 2, task_ms: 2.4}
- name: bounced
  class: long
  mem_type: cpu
  start_sec: 0.001
  flows: [{src: 0, dst: 2, size: 256K}]
  block_size: 16K
  bounce_size: 128K
  storage: {read: {0: 8K}}
background:
- {name: experts, mem_type: cpu, rate: 100Mbit, flows: [{src: 1, dst: 2, size: 64K}]}
- {name: checkpoint, mem_type: cpu, period_sec: 0.01, flows: [{src: 2, dst: 1, size: 64K}]}
