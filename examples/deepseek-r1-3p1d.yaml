# DeepSeek-R1: three prefill workers (ranks 0-11) feed one decode worker (12-15).
# With attention data parallelism, a request lives on one rank at each end.
# So it gets a quarter of its worker's FLOPs.
# Written by: ctperf generate --model deepseek-r1 --dtype-size 1 --num-prefill-nodes 3 \
#   --num-decode-nodes 1 --ppn 4 --prefill-tp 4 --decode-tp 4 --prefill-attention-dp \
#   --decode-attention-dp --num-user-requests 12 --isl-mean 4000 --isl-scale 1000 --rate 50 \
#   --seed 1 --flops-per-gpu 2.5e14
world_size: 16
iters: 10
isolation_iters: 5
traffic_patterns:
- name: "request_0"
  sleep_before_launch_sec: 0.288117867
  metadata: {"isl":4906}
  flows:
  - {src: 0, dst: 12, size: 172377216}
- name: "request_1"
  start_sec: 0.011863
  sleep_before_launch_sec: 0.257329097
  metadata: {"isl":4443}
  flows:
  - {src: 4, dst: 13, size: 156109248}
- name: "request_2"
  start_sec: 0.013223
  sleep_before_launch_sec: 0.179362292
  metadata: {"isl":3216}
  flows:
  - {src: 8, dst: 14, size: 112997376}
- name: "request_3"
  start_sec: 0.013953
  sleep_before_launch_sec: 0.27166589
  metadata: {"isl":4660}
  flows:
  - {src: 1, dst: 15, size: 163733760}
- name: "request_4"
  start_sec: 0.063159
  sleep_before_launch_sec: 0.222367236
  metadata: {"isl":3903}
  flows:
  - {src: 5, dst: 12, size: 137135808}
- name: "request_5"
  start_sec: 0.094744
  sleep_before_launch_sec: 0.165333592
  metadata: {"isl":2986}
  flows:
  - {src: 9, dst: 13, size: 104916096}
- name: "request_6"
  start_sec: 0.113043
  sleep_before_launch_sec: 0.18323722
  metadata: {"isl":3279}
  flows:
  - {src: 2, dst: 14, size: 115210944}
- name: "request_7"
  start_sec: 0.121736
  sleep_before_launch_sec: 0.169887836
  metadata: {"isl":3061}
  flows:
  - {src: 6, dst: 15, size: 107551296}
- name: "request_8"
  start_sec: 0.132763
  sleep_before_launch_sec: 0.273660895
  metadata: {"isl":4690}
  flows:
  - {src: 10, dst: 12, size: 164787840}
- name: "request_9"
  start_sec: 0.147616
  sleep_before_launch_sec: 0.257132047
  metadata: {"isl":4440}
  flows:
  - {src: 3, dst: 13, size: 156003840}
- name: "request_10"
  start_sec: 0.172286
  sleep_before_launch_sec: 0.252739462
  metadata: {"isl":4373}
  flows:
  - {src: 7, dst: 14, size: 153649728}
- name: "request_11"
  start_sec: 0.190136
  sleep_before_launch_sec: 0.214356237
  metadata: {"isl":3777}
  flows:
  - {src: 11, dst: 15, size: 132708672}
