# A model file under each preset's name.

llama-3.1-8b: {num_layers: 32, hidden_size: 4096, num_query_heads: 32, num_kv_heads: 8, query_head_dimension: 128}
llama-3.1-70b: &llama-70b {num_layers: 80, hidden_size: 8192, num_query_heads: 64, num_kv_heads: 8, query_head_dimension: 128}
deepseek-r1-distill-llama-70b: *llama-70b
llama-3.1-405b: &llama-405b {num_layers: 126, hidden_size: 16384, num_query_heads: 128, num_kv_heads: 8, query_head_dimension: 128}
llama-405b: *llama-405b

llama-4-scout: &llama-4
  num_layers: 48
  hidden_size: 5120
  num_query_heads: 40
  num_experts_per_token: 1
  num_moe_layers: 48
  groups:
    - {name: attention, layers: 3-47/4, heads: 8, key_dim: 128, value_dim: 128}
    - {name: chunked attention, layers: [0-44/4, 1-45/4, 2-46/4], heads: 8, key_dim: 128, value_dim: 128, chunk: 8192}
llama-4-maverick: {<<: *llama-4, num_moe_layers: 24}

deepseek-r1: &deepseek-v3
  num_layers: 61
  hidden_size: 7168
  num_query_heads: 128
  num_experts_per_token: 8
  num_moe_layers: 58
  num_mtp_layers: 1
  mla_latent_vector_dimension: 512
  rope_mla_dimension: 64
deepseek-v3: *deepseek-v3
deepseek-v3.1: *deepseek-v3

deepseek-v3.2:
  num_layers: 61
  hidden_size: 7168
  num_query_heads: 128
  num_experts_per_token: 8
  num_moe_layers: 58
  num_mtp_layers: 1
  groups:
    - {name: latent attention, layers: 0-61, heads: 1, key_dim: 576}
    - {name: sparse index, layers: 0-61, heads: 1, fixed_bytes: 132}

deepseek-v4-flash:
  num_layers: 43
  hidden_size: 4096
  num_query_heads: 64
  num_experts_per_token: 6
  num_moe_layers: 43
  num_mtp_layers: 1
  groups:
    - {name: sliding latent, layers: 0-43, heads: 1, key_dim: 512, window: 128}
    - {name: compressed by 4, layers: 2-42/2, heads: 1, key_dim: 512, compression: 4, state_bytes: 65536}
    - {name: compressed by 128, layers: 3-41/2, heads: 1, key_dim: 512, compression: 128, state_bytes: 524288}
    - {name: sparse index, layers: 2-42/2, heads: 1, fixed_bytes: 68, compression: 4, state_bytes: 16384}

deepseek-v4-pro:
  num_layers: 61
  hidden_size: 7168
  num_query_heads: 128
  num_experts_per_token: 6
  num_moe_layers: 61
  num_mtp_layers: 1
  groups:
    - {name: sliding latent, layers: 0-61, heads: 1, key_dim: 512, window: 128}
    - {name: compressed by 4, layers: 2-60/2, heads: 1, key_dim: 512, compression: 4, state_bytes: 65536}
    - {name: compressed by 128, layers: [0, 1-59/2], heads: 1, key_dim: 512, compression: 128, state_bytes: 524288}
    - {name: sparse index, layers: 2-60/2, heads: 1, fixed_bytes: 68, compression: 4, state_bytes: 16384}

glm-5: &glm-5
  num_layers: 78
  hidden_size: 6144
  num_query_heads: 64
  num_experts_per_token: 8
  num_moe_layers: 75
  num_mtp_layers: 1
  groups:
    - {name: latent attention, layers: 0-78, heads: 1, key_dim: 576}
    - {name: sparse index, layers: 0-78, heads: 1, fixed_bytes: 132}
glm-5.1: *glm-5
glm-5.2:
  <<: *glm-5
  groups:
    - {name: latent attention, layers: 0-78, heads: 1, key_dim: 576}
    - {name: sparse index, layers: [0, 1, 2-78/4], heads: 1, fixed_bytes: 132}

kimi-k2: &kimi-k2
  num_layers: 61
  hidden_size: 7168
  num_query_heads: 64
  num_experts_per_token: 8
  num_moe_layers: 60
  mla_latent_vector_dimension: 512
  rope_mla_dimension: 64
kimi-k2.5: *kimi-k2
kimi-k2.6: *kimi-k2

kimi-k3:
  num_layers: 93
  hidden_size: 7168
  num_query_heads: 96
  num_experts_per_token: 16
  num_moe_layers: 92
  expert_width: 3584
  groups:
    - {name: latent attention, layers: [3-91/4, 92], heads: 1, key_dim: 576}
    - {name: linear state, layers: [0-88/4, 1-89/4, 2-90/4], heads: 96, state_bytes: 67840, matrix_elements: 16384}

qwen3-0.6b: {num_layers: 28, hidden_size: 1024, num_query_heads: 16, num_kv_heads: 8, query_head_dimension: 128}
qwen3-8b: {num_layers: 36, hidden_size: 4096, num_query_heads: 32, num_kv_heads: 8, query_head_dimension: 128}
qwen3-32b: {num_layers: 64, hidden_size: 5120, num_query_heads: 64, num_kv_heads: 8, query_head_dimension: 128}
qwen3-30b: &qwen3-30b
  {num_layers: 48, hidden_size: 2048, num_query_heads: 32, num_kv_heads: 4, query_head_dimension: 128, num_experts_per_token: 8, num_moe_layers: 48}
qwen3-30b-a3b: *qwen3-30b
qwen3-235b: &qwen3-235b
  {num_layers: 94, hidden_size: 4096, num_query_heads: 64, num_kv_heads: 4, query_head_dimension: 128, num_experts_per_token: 8, num_moe_layers: 94}
qwen3-235b-a22b: *qwen3-235b
qwen3-coder-480b:
  {num_layers: 62, hidden_size: 6144, num_query_heads: 96, num_kv_heads: 8, query_head_dimension: 128, num_experts_per_token: 8, num_moe_layers: 62}

qwen3.5-27b:
  num_layers: 64
  hidden_size: 5120
  num_query_heads: 24
  num_mtp_layers: 1
  groups:
    - {name: attention, layers: [3-63/4, 64], heads: 4, key_dim: 256, value_dim: 256}
    - {name: linear state, layers: [0-60/4, 1-61/4, 2-62/4], heads: 48, state_bytes: 66304, matrix_elements: 16384}
    - {name: linear shared state, layers: [0-60/4, 1-61/4, 2-62/4], heads: 16, state_bytes: 1536}

qwen3.5-35b: &qwen35-35b
  num_layers: 40
  hidden_size: 2048
  num_query_heads: 16
  num_experts_per_token: 8
  num_moe_layers: 40
  num_mtp_layers: 1
  groups:
    - {name: attention, layers: [3-39/4, 40], heads: 2, key_dim: 256, value_dim: 256}
    - {name: linear state, layers: [0-36/4, 1-37/4, 2-38/4], heads: 32, state_bytes: 66304, matrix_elements: 16384}
    - {name: linear shared state, layers: [0-36/4, 1-37/4, 2-38/4], heads: 16, state_bytes: 1536}
qwen3.5-35b-a3b: *qwen35-35b

qwen3.5-122b: &qwen35-122b
  num_layers: 48
  hidden_size: 3072
  num_query_heads: 32
  num_experts_per_token: 8
  num_moe_layers: 48
  num_mtp_layers: 1
  groups:
    - {name: attention, layers: [3-47/4, 48], heads: 2, key_dim: 256, value_dim: 256}
    - {name: linear state, layers: [0-44/4, 1-45/4, 2-46/4], heads: 64, state_bytes: 66304, matrix_elements: 16384}
    - {name: linear shared state, layers: [0-44/4, 1-45/4, 2-46/4], heads: 16, state_bytes: 1536}
qwen3.5-122b-a10b: *qwen35-122b

qwen3.5-397b: &qwen35-397b
  num_layers: 60
  hidden_size: 4096
  num_query_heads: 32
  num_experts_per_token: 10
  num_moe_layers: 60
  num_mtp_layers: 1
  groups:
    - {name: attention, layers: [3-59/4, 60], heads: 2, key_dim: 256, value_dim: 256}
    - {name: linear state, layers: [0-56/4, 1-57/4, 2-58/4], heads: 64, state_bytes: 66304, matrix_elements: 16384}
    - {name: linear shared state, layers: [0-56/4, 1-57/4, 2-58/4], heads: 16, state_bytes: 1536}
qwen3.5-397b-a17b: *qwen35-397b

gpt-oss-20b: &gpt-oss
  num_layers: 24
  hidden_size: 2880
  num_query_heads: 64
  num_experts_per_token: 4
  num_moe_layers: 24
  num_kv_heads: 8
  query_head_dimension: 64
  sliding_window: 128
  sliding_layers: 0-22/2
gpt-oss-120b: {<<: *gpt-oss, num_layers: 36, num_moe_layers: 36, sliding_layers: 0-34/2}

gemma-3-1b:
  num_layers: 26
  hidden_size: 1152
  num_query_heads: 4
  num_kv_heads: 1
  query_head_dimension: 256
  sliding_window: 512
  sliding_layers: [0-4, 6-10, 12-16, 18-22, 24-25]

gemma-4-26b:
  num_layers: 30
  hidden_size: 2816
  num_query_heads: 16
  num_experts_per_token: 8
  num_moe_layers: 30
  groups:
    - {name: attention, layers: 5-29/6, heads: 2, key_dim: 512, value_dim: 512}
    - {name: sliding attention, layers: [0-24/6, 1-25/6, 2-26/6, 3-27/6, 4-28/6], heads: 8, key_dim: 256, value_dim: 256, window: 1024}

gemma-4-31b:
  num_layers: 60
  hidden_size: 5376
  num_query_heads: 32
  groups:
    - {name: attention, layers: 5-59/6, heads: 4, key_dim: 512, value_dim: 512}
    - {name: sliding attention, layers: [0-54/6, 1-55/6, 2-56/6, 3-57/6, 4-58/6], heads: 16, key_dim: 256, value_dim: 256, window: 1024}

minimax-m2.5: &minimax-m2
  num_layers: 62
  hidden_size: 3072
  num_query_heads: 48
  num_experts_per_token: 8
  num_moe_layers: 62
  num_mtp_layers: 3
  num_kv_heads: 8
  query_head_dimension: 128
minimax-m2.7: *minimax-m2

minimax-m3:
  num_layers: 60
  hidden_size: 6144
  num_query_heads: 64
  num_experts_per_token: 4
  num_moe_layers: 57
  num_mtp_layers: 7
  groups:
    - {name: attention, layers: 0-66, heads: 4, key_dim: 128, value_dim: 128}
    - {name: sparse index, layers: 3-66, heads: 1, fixed_bytes: 256}

mimo-v2-flash:
  num_layers: 48
  hidden_size: 4096
  num_query_heads: 64
  num_experts_per_token: 8
  num_moe_layers: 47
  groups:
    - {name: attention, layers: [0, 5-47/6], heads: 4, key_dim: 192, value_dim: 128}
    - {name: sliding attention, layers: [1-43/6, 2-44/6, 3-45/6, 4-46/6, 6-42/6], heads: 8, key_dim: 192, value_dim: 128, window: 128}

nemotron-3-nano:
  num_layers: 52
  hidden_size: 2688
  num_query_heads: 32
  num_experts_per_token: 6
  num_moe_layers: 23
  groups:
    - {name: attention, layers: [5, 12, 19, 26, 33, 42], heads: 2, key_dim: 128, value_dim: 128}
    - name: Mamba state
      layers: &nano [0-4/2, 7-11/2, 14-18/2, 21-25/2, 28-32/2, 35-41/2, 44-50/2]
      heads: 64
      state_bytes: 33152
      matrix_elements: 8192
    - {name: Mamba shared state, layers: *nano, heads: 8, state_bytes: 1536}

nemotron-3-super:
  num_layers: 88
  hidden_size: 4096
  num_query_heads: 32
  num_experts_per_token: 22
  num_moe_layers: 40
  expert_width: 1024
  num_mtp_layers: 1
  groups:
    - {name: attention, layers: [7, 16, 25, 36, 47, 58, 69, 78, 88], heads: 2, key_dim: 128, value_dim: 128}
    - name: Mamba state
      layers: &super [0-6/2, 9-15/2, 18-24/2, 27-35/2, 38-46/2, 49-57/2, 60-68/2, 71-77/2, 80-86/2]
      heads: 128
      state_bytes: 33152
      matrix_elements: 8192
    - {name: Mamba shared state, layers: *super, heads: 8, state_bytes: 1536}

nemotron-3-ultra:
  num_layers: 108
  hidden_size: 8192
  num_query_heads: 64
  num_experts_per_token: 22
  num_moe_layers: 48
  expert_width: 2048
  num_mtp_layers: 1
  groups:
    - {name: attention, layers: [7, 14, 23, 32, 39, 48, 57, 64, 73, 82, 89, 98, 108], heads: 2, key_dim: 128, value_dim: 128}
    - name: Mamba state
      layers: &ultra [0-6/2, 9-13/2, 16-22/2, 25-31/2, 34-38/2, 41-47/2, 50-56/2, 59-63/2, 66-72/2, 75-81/2, 84-88/2, 91-97/2, 100-106/2]
      heads: 256
      state_bytes: 33152
      matrix_elements: 8192
    - {name: Mamba shared state, layers: *ultra, heads: 8, state_bytes: 1536}
