package model

import (
	"bytes"
	"strings"
	"testing"

	"github.com/ctperf/ctperf/internal/input/yamldoc"
	"github.com/ctperf/ctperf/internal/testenv/corpus"
)

const (
	groupsHead = "num_layers: 8\nnum_query_heads: 8\nhidden_size: 512\ngroups:\n"
	groupsFile = "num_mtp_layers: 2\nelement_size: 1\n" + groupsHead + `
  - {name: full, layers: [3-7/4, 8], heads: 2, key_dim: 64, value_dim: 32, fixed_bytes: 4}
  - {name: near, layers: all, heads: 1, key_dim: 16, window: 7}
  - {name: local, layers: [9], heads: 1, key_dim: 16, chunk: 8}
  - {name: packed, layers: [2], heads: 1, key_dim: 10, compression: 4, state_bytes: 50}
  - name: linear
    layers: 0-2, 4 - 6
    heads: 4
    state_bytes: 1000
`
)

func TestAModelFileStatesItsGroups(t *testing.T) {
	const own = "full [3,7] 2x100; near [0-7] 1x16 window=7; packed [2] 1x10 state=50 compression=4; linear [0-2,4-6] 4x0 state=1000"
	for _, content := range []string{groupsFile, "\ufeff" + strings.ReplaceAll(groupsFile, "\n", "\r\n\r\n")} {
		m := mustLoad(t, write(t, "m.yaml", content))
		if m.BytesPerToken() != 400+128+3 || m.StateBytes() != 24_050 || len(m.Notes) > 0 {
			t.Errorf("%d bytes a token, %d of state, notes %q", m.BytesPerToken(), m.StateBytes(), m.Notes)
		}
		// Each call starts from the last one's result, and replaces its MTP layers.
		for _, c := range []struct {
			layers int
			added  string
		}{{2, "; MTP full [8] 2x100; MTP local [9] 1x16 chunk=8"}, {1, "; MTP full [8] 2x100"}, {0, ""}} {
			var err error
			m, err = m.WithMTP(c.layers)
			if err != nil || outline(m) != own+c.added {
				t.Fatalf("with %d MTP layers: %s (%v)", c.layers, outline(m), err)
			}
		}
	}
}

func TestBadGroupsGetPositionAndCause(t *testing.T) {
	group := func(keys string) string { return groupsHead + "  - {name: g, heads: 1, " + keys + "}\n" }
	const good = "layers: all, key_dim: 8"
	for content, want := range map[string]string{
		groupsHead:           ":4:1: groups lists 0 groups",
		groupsHead + "  - 3": ":5:5: a group must be keys with values",
		groupsHead + "  - {name: g, layers: all}":              ":5:5: heads is missing",
		group("layers: 4, key_dim: 8"):                         ":5:25: layers is 4, which could be a count or one layer",
		group("layers: 1-8, key_dim: 8"):                       "count from 0, so the last is 7",
		group("layers: 5-2, key_dim: 8"):                       "backwards",
		group("layers: [0-4, 4], key_dim: 8"):                  "layer 4 is listed twice",
		group("layers: 0-7/0, key_dim: 8"):                     "not a layer such as",
		group("layers: [], key_dim: 8"):                        "not a layer such as",
		group("layers: all"):                                   `:5:5: group "g": it keeps nothing`,
		group("layers: all, state_bytes: 8, window: 2"):        "only a state",
		group(good + ", window: 2, chunk: 2"):                  "both a window and a chunk",
		group(good + ", windw: 2"):                             "the nearest here is window",
		group(good + ", state_bytes: -1"):                      "not a whole number",
		group(good + ", value_dim: 999999"):                    "must be from 1 to 131072",
		group(good) + "  - {name: g, heads: 1, " + good + "}":  `:6:6: another group is named "g"`,
		group(good) + "num_kv_heads: 2":                        ":6:1: num_kv_heads has no effect beside groups",
		group("layers: [8], key_dim: 8") + "num_mtp_layers: 1": "no group has any of the model's own layers",
	} {
		path := write(t, "m.yaml", content)
		if _, err := Load(path); err == nil || !strings.HasPrefix(err.Error(), path) || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", content, err, want)
		}
	}
}

func TestAFileThatFlattensAPresetsGroupsGetsANote(t *testing.T) {
	m := mustLoad(t, write(t, "m.yaml", "model_name: minimax-m3\nnum_layers: 60\nnum_query_heads: 64\nnum_kv_heads: 4\nquery_head_dimension: 128"))
	if m.BytesPerToken() != 122_880 || len(m.Notes) != 1 {
		t.Errorf("%d bytes a token, notes %q", m.BytesPerToken(), m.Notes)
	}
}

func FuzzModelFiles(f *testing.F) {
	corpus.Seed(f, []byte(groupsFile), []byte(typed("toy", v4Keys+oneMTP+`"compress_ratios": [0, 4, 128, 4, 0], `)),
		[]byte(typed("toy", deltaKeys+`"full_attention_interval": 4, `)))
	for _, c := range layoutCases {
		f.Add([]byte(typed(c.modelType, c.keys)))
	}
	path := f.TempDir() + "/config.json"
	f.Fuzz(func(t *testing.T, content []byte) {
		file, err := yamldoc.ReadMap(path, bytes.NewReader(content), fileFormat)
		if err != nil {
			return
		}
		m, err := fromFile(path, file, 0)
		if err != nil {
			return
		}
		if on, err := m.WithMTP(m.MTPLayers); err == nil {
			m = on
		}
		if m.CheckTP(1) != nil || min(m.BytesPerToken(), m.StateBytes()) < 0 || m.BytesPerToken()+m.StateBytes() == 0 {
			t.Errorf("accepted %s", outline(m))
		}
		for _, g := range m.Cache() {
			if err := g.validate(m.Layers + m.MTPLayers); err != nil {
				t.Errorf("accepted %s: %v", outline(m), err)
			}
		}
	})
}
