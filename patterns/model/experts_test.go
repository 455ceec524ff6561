package model

import "testing"

func TestFilesGiveTheirExpertsOrLeaveThemUnknown(t *testing.T) {
	const topTwo = `"num_experts_per_tok": 2, `
	for content, want := range map[string]Experts{
		small(`"model_type": "llama"`):                                                               {},
		small(`"experts_per_token": 4`):                                                              {4, 4, 0},
		small(topTwo + `"first_k_dense_replace": 1, "moe_layer_freq": 1`):                            {2, 3, 0},
		small(topTwo + `"first_k_dense_replace": 0`):                                                 {2, 4, 0},
		small(topTwo + `"decoder_sparse_step": 1, "mlp_only_layers": []`):                            {2, 4, 0},
		small(topTwo + `"decoder_sparse_step": 2`):                                                   {2, 0, 0},
		small(topTwo + `"moe_layer_freq": [0, 1, 1, 1]`):                                             {2, 3, 0},
		small(topTwo + `"mlp_layer_types": ["dense", "dense", "sparse", "sparse"]`):                  {2, 2, 0},
		small(topTwo + `"interleave_moe_layer_step": 2`):                                             {2, 2, 0},
		small(`"moe_top_k": 2, "moe_layers_enum": "1,2,3"`):                                          {2, 3, 0},
		small(topTwo + `"moe_latent_size": 128`):                                                     {2, 4, 128},
		smallYAML + "num_kv_heads: 2\nnum_experts_per_token: 2\nnum_moe_layers: 3\nexpert_width: 64": {2, 3, 64},
		small(topTwo + `"first_k_dense_replace": "some"`):                                            {2, 0, 0},
		small(`"num_experts_per_tok": [1, 2]`):                                                       {},
		"model_name: DEEPSEEK_R1\nnum_layers: 61\nnum_query_heads: 128\nmla_latent_vector_dimension: 512\nrope_mla_dimension: 64\nembedding_dimension: 7168": {8, 58, 0},
	} {
		if got := mustLoad(t, write(t, "model", content)).Experts; got != want {
			t.Errorf("%s: %+v, want %+v", content, got, want)
		}
	}
}
