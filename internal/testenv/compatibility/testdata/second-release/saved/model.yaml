# This uses every key of a group.
model_name: hybrid
num_layers: 8
hidden_size: 4096
num_query_heads: 32
element_size: 1
num_mtp_layers: 1
num_experts_per_token: 4
num_moe_layers: 6
expert_width: 1024
groups:
- {name: attention, layers: [3-7/4, 8], heads: 8, key_dim: 128, value_dim: 64}
- {name: index, layers: 3-7/4, heads: 1, fixed_bytes: 132, compression: 4}
- {name: window, layers: [0], heads: 8, key_dim: 128, window: 128}
- {name: chunks, layers: [1], heads: 8, key_dim: 128, chunk: 512}
- {name: linear, layers: [2, 4-6], heads: 32, state_bytes: 66000, matrix_elements: 16384, matrix_element_size: 4}
