# A deployment in the form of TensorRT-LLM's disaggregated benchmarks, for
#   ctperf generate --deployment examples/trtllm/kimi-k2.5.yaml
# It has only the keys that ctperf reads.
metadata:
  model_dir_name: Kimi-K2.5-NVFP4
benchmark:
  input_length: 8192
hardware:
  num_ctx_servers: 1
  num_gen_servers: 1
worker_config:
  ctx: &worker
    tensor_parallel_size: 4
    enable_attention_dp: true
    kv_cache_config: {dtype: fp8, tokens_per_block: 32}
    cache_transceiver_config: {backend: NIXL, kv_cache_bounce_size_mb: 384}
  gen:
    <<: *worker
    tensor_parallel_size: 8
