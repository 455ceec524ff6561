# Llama 70B: two TP4 prefill workers (ranks 0-7) feed one TP8 decode worker (8-15).
# Written by: ctperf generate --model llama-3.1-70b --num-prefill-nodes 1 --num-decode-nodes 1 \
#   --prefill-tp 4 --decode-tp 8 --num-user-requests 4 --isl-mean 4000 --isl-scale 0
world_size: 16
iters: 10
isolation_iters: 5
traffic_patterns:
- name: "request_0"
  sleep_before_launch_sec: 0.096385106
  metadata: {"isl":4000}
  flows:
  - {src: 0, dst: 8, size: 163840000}
  - {src: 0, dst: 9, size: 163840000}
  - {src: 1, dst: 10, size: 163840000}
  - {src: 1, dst: 11, size: 163840000}
  - {src: 2, dst: 12, size: 163840000}
  - {src: 2, dst: 13, size: 163840000}
  - {src: 3, dst: 14, size: 163840000}
  - {src: 3, dst: 15, size: 163840000}
- name: "request_1"
  sleep_before_launch_sec: 0.096385106
  metadata: {"isl":4000}
  flows:
  - {src: 4, dst: 8, size: 163840000}
  - {src: 4, dst: 9, size: 163840000}
  - {src: 5, dst: 10, size: 163840000}
  - {src: 5, dst: 11, size: 163840000}
  - {src: 6, dst: 12, size: 163840000}
  - {src: 6, dst: 13, size: 163840000}
  - {src: 7, dst: 14, size: 163840000}
  - {src: 7, dst: 15, size: 163840000}
- name: "request_2"
  sleep_before_launch_sec: 0.096385106
  metadata: {"isl":4000}
  flows:
  - {src: 0, dst: 8, size: 163840000}
  - {src: 0, dst: 9, size: 163840000}
  - {src: 1, dst: 10, size: 163840000}
  - {src: 1, dst: 11, size: 163840000}
  - {src: 2, dst: 12, size: 163840000}
  - {src: 2, dst: 13, size: 163840000}
  - {src: 3, dst: 14, size: 163840000}
  - {src: 3, dst: 15, size: 163840000}
- name: "request_3"
  sleep_before_launch_sec: 0.096385106
  metadata: {"isl":4000}
  flows:
  - {src: 4, dst: 8, size: 163840000}
  - {src: 4, dst: 9, size: 163840000}
  - {src: 5, dst: 10, size: 163840000}
  - {src: 5, dst: 11, size: 163840000}
  - {src: 6, dst: 12, size: 163840000}
  - {src: 6, dst: 13, size: 163840000}
  - {src: 7, dst: 14, size: 163840000}
  - {src: 7, dst: 15, size: 163840000}
