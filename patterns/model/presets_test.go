package model

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
)

type figures struct {
	layers, hidden int
	token, state   int64
	// mtpToken is what the first MTP layer adds to a token.
	mtpLayers int
	mtpToken  int64
	experts   Experts
}

func figuresOf(m Model) figures {
	f := figures{m.Layers, m.HiddenSize, m.BytesPerToken(), m.StateBytes(), m.MTPLayers, 0, m.Experts}
	if on, err := m.WithMTP(1); err == nil {
		f.mtpToken = on.BytesPerToken() - f.token
	}
	return f
}

// The states of a layer, in the shapes that engines allocate: a 32-bit matrix for
// each value head, and a 16-bit convolution over the last 3 queries, keys and values.
func deltaState(valueHeads, keyHeads int64) int64 {
	return valueHeads*128*128*4 + (valueHeads+2*keyHeads)*128*3*2
}

func mambaState(heads, size int64) int64 { return heads*64*size*4 + (heads*64+2*8*size)*3*2 }

// DeepSeek-V4's compressors keep 32-bit values and scores.
const (
	stateBy4   = 8 * 2 * (1024 + 256) * 4
	stateBy128 = 128 * 2 * 512 * 4
)

func TestPresetsHaveThePublishedGeometry(t *testing.T) {
	checked := 0
	for names, want := range map[string]figures{
		"llama-3.1-8b": {32, 4096, 131_072, 0, 0, 0, Experts{}},
		"llama-3.1-70b deepseek-r1-distill-llama-70b": {80, 8192, 327_680, 0, 0, 0, Experts{}},
		"llama-3.1-405b llama-405b":                   {126, 16384, 516_096, 0, 0, 0, Experts{}},
		"llama-4-scout":                               {48, 5120, 196_608, 0, 0, 0, Experts{1, 48, 0}},
		"llama-4-maverick":                            {48, 5120, 196_608, 0, 0, 0, Experts{1, 24, 0}},
		"deepseek-r1 deepseek-v3 deepseek-v3.1":       {61, 7168, 70_272, 0, 1, 1152, Experts{8, 58, 0}},
		"deepseek-v3.2":                               {61, 7168, 78_324, 0, 1, 1284, Experts{8, 58, 0}},
		"deepseek-v4-flash":                           {43, 4096, 43*1024 + 21*(1024+68)/4 + 20*8, 21*stateBy4 + 20*stateBy128, 1, 1024, Experts{6, 43, 0}},
		"deepseek-v4-pro":                             {61, 7168, 61*1024 + 30*(1024+68)/4 + 31*8, 30*stateBy4 + 31*stateBy128, 1, 1024, Experts{6, 61, 0}},
		"glm-5 glm-5.1":                               {78, 6144, 78 * 1284, 0, 1, 1284, Experts{8, 75, 0}},
		"glm-5.2":                                     {78, 6144, 78*1152 + 21*132, 0, 1, 1284, Experts{8, 75, 0}},
		"kimi-k2 kimi-k2.5 kimi-k2.6":                 {61, 7168, 70_272, 0, 0, 0, Experts{8, 60, 0}},
		"kimi-k3":                                     {93, 7168, 24 * 1152, 69 * deltaState(96, 96), 0, 0, Experts{16, 92, 3584}},
		"qwen3-0.6b":                                  {28, 1024, 114_688, 0, 0, 0, Experts{}},
		"qwen3-8b":                                    {36, 4096, 147_456, 0, 0, 0, Experts{}},
		"qwen3-30B qwen3-30b-a3b":                     {48, 2048, 98_304, 0, 0, 0, Experts{8, 48, 0}},
		"QWEN3_32B":                                   {64, 5120, 262_144, 0, 0, 0, Experts{}},
		"qwen3-235b qwen3-235b-a22b":                  {94, 4096, 192_512, 0, 0, 0, Experts{8, 94, 0}},
		"qwen3-coder-480b":                            {62, 6144, 253_952, 0, 0, 0, Experts{8, 62, 0}},
		"qwen3.5-27b":                                 {64, 5120, 65_536, 48 * deltaState(48, 16), 1, 4096, Experts{}},
		"qwen3.5-35b qwen3.5-35b-a3b":                 {40, 2048, 20_480, 30 * deltaState(32, 16), 1, 2048, Experts{8, 40, 0}},
		"qwen3.5-122b qwen3.5-122b-a10b":              {48, 3072, 24_576, 36 * deltaState(64, 16), 1, 2048, Experts{8, 48, 0}},
		"qwen3.5-397b qwen3.5-397b-a17b":              {60, 4096, 30_720, 45 * deltaState(64, 16), 1, 2048, Experts{10, 60, 0}},
		"gpt-oss-20b":                                 {24, 2880, 49_152, 0, 0, 0, Experts{4, 24, 0}},
		"gpt-oss-120b":                                {36, 2880, 73_728, 0, 0, 0, Experts{4, 36, 0}},
		"gemma-3-1b":                                  {26, 1152, 26 * 1024, 0, 0, 0, Experts{}},
		"gemma-4-26b":                                 {30, 2816, 5*2*2048 + 25*8*1024, 0, 0, 0, Experts{8, 30, 0}},
		"gemma-4-31b":                                 {60, 5376, 10*4*2048 + 50*16*1024, 0, 0, 0, Experts{}},
		"minimax-m2.5 minimax-m2.7":                   {62, 3072, 253_952, 0, 3, 4096, Experts{8, 62, 0}},
		"minimax-m3":                                  {60, 6144, 137_472, 0, 7, 2048 + 256, Experts{4, 57, 0}},
		"mimo-v2-flash":                               {48, 4096, (9*4 + 39*8) * 640, 0, 0, 0, Experts{8, 47, 0}},
		"nemotron-3-nano":                             {52, 2688, 6144, 23 * mambaState(64, 128), 0, 0, Experts{6, 23, 0}},
		"nemotron-3-super":                            {88, 4096, 8192, 40 * mambaState(128, 128), 1, 1024, Experts{22, 40, 1024}},
		"nemotron-3-ultra":                            {108, 8192, 12_288, 48 * mambaState(256, 128), 1, 1024, Experts{22, 48, 2048}},
	} {
		for name := range strings.FieldsSeq(names) {
			m := mustLoad(t, name)
			if got := figuresOf(m); got != want || m.Validate() != nil || len(m.Notes) > 0 {
				t.Errorf("%s: %+v (%v, %q), want %+v", name, got, m.Validate(), m.Notes, want)
			}
			checked++
		}
	}
	if all := len(presetNames(presetFiles())); checked != all {
		t.Errorf("checked %d of %d presets", checked, all)
	}
}

func realConfig(t *testing.T, folder string) string {
	t.Helper()
	path := filepath.Join("../../../shared/data/models", folder)
	if _, err := os.Stat(path); err != nil {
		t.Skip("no sample data beside the repository:", err)
	}
	return path
}

func TestPresetsEqualTheirConfigs(t *testing.T) {
	for folder, name := range map[string]string{
		"MiniMaxAI--MiniMax-M2.7":                     "minimax-m2.7",
		"MiniMaxAI--MiniMax-M3":                       "minimax-m3",
		"Qwen--Qwen3.5-27B":                           "qwen3.5-27b",
		"Qwen--Qwen3.5-397B-A17B":                     "qwen3.5-397b",
		"XiaomiMiMo--MiMo-V2-Flash":                   "mimo-v2-flash",
		"deepseek-ai--DeepSeek-V3.2":                  "deepseek-v3.2",
		"deepseek-ai--DeepSeek-V4-Flash":              "deepseek-v4-flash",
		"deepseek-ai--DeepSeek-V4-Pro":                "deepseek-v4-pro",
		"google--gemma-4-26B-A4B":                     "gemma-4-26b",
		"meta-llama--Llama-4-Scout-17B-16E-Instruct":  "llama-4-scout",
		"moonshotai--Kimi-K3":                         "kimi-k3",
		"nvidia--NVIDIA-Nemotron-3-Nano-30B-A3B-BF16": "nemotron-3-nano",
		"zai-org--GLM-5.2":                            "glm-5.2",
	} {
		got, want := mustLoad(t, realConfig(t, folder)), mustLoad(t, name)
		got.Name = name
		if !reflect.DeepEqual(got, want) {
			t.Errorf("%s is\n%+v\nand its preset is\n%+v", folder, got, want)
		}
	}
}

func TestRealConfigsWithNoPreset(t *testing.T) {
	for folder, want := range map[string]figures{
		"Qwen--Qwen3-32B-FP8-Static-PerTensor":    {64, 5120, 131_072, 0, 0, 0, Experts{}},
		"nvidia--Llama-3.1-70B-Instruct-FP8":      {80, 8192, 163_840, 0, 0, 0, Experts{}},
		"nvidia--Llama-3_3-Nemotron-Super-49B-v1": {80, 8192, 49 * 4096, 0, 0, 0, Experts{}},
		"nvidia--Nemotron-H-56B-Base-8K":          {118, 8192, 10 * 4096, 54 * mambaState(256, 256), 0, 0, Experts{}},
		"stepfun-ai--Step-3.7-Flash":              {45, 4096, 45 * 4096, 0, 3, 0, Experts{8, 42, 0}},
	} {
		m := mustLoad(t, realConfig(t, folder))
		if got := figuresOf(m); got != want || len(m.Notes) > 0 {
			t.Errorf("%s: %+v (%q), want %+v", folder, got, m.Notes, want)
		}
	}
}
