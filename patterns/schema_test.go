package patterns

import (
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"gopkg.in/yaml.v3"
)

func compileSchema(t *testing.T, fragment string) *jsonschema.Schema {
	t.Helper()
	schema, err := jsonschema.NewCompiler().Compile("config.schema.json" + fragment)
	if err != nil {
		t.Fatal(err)
	}
	return schema
}

func readText(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func validateYAML(t *testing.T, schema *jsonschema.Schema, config string) error {
	t.Helper()
	var value any
	if err := yaml.Unmarshal([]byte(config), &value); err != nil {
		t.Fatal(err)
	}
	return schema.Validate(value)
}

func inspectText(t *testing.T, config string) []Finding {
	t.Helper()
	path := filepath.Join(t.TempDir(), "c.yaml")
	if err := os.WriteFile(path, []byte(config), 0o644); err != nil {
		t.Fatal(err)
	}
	_, found := Inspect(path)
	return found
}

func TestSchemaManualAndLoaderHaveTheSameKeys(t *testing.T) {
	manual := readText(t, "../docs/reference/config.md")
	for _, tc := range []struct {
		fragment      string
		keys          []string
		before, after string
	}{
		{"", topLevelKeys, "{", "}"},
		{"#/$defs/patternKeys", patternKeys, "traffic_pattern: {", "}"},
		{"#/$defs/background", pacingKeys, "background: [{", "}]"},
		{"#/$defs/flow", flowKeys, "traffic_pattern: {flows: [{", "}]}"},
		{"#/$defs/storage", storageKeys, "traffic_pattern: {storage: {", "}}"},
		{"#/$defs/budget", budgetKeys, "budget: {", "}"},
		{"#/$defs/recorded", recordedKeys, "traffic_pattern: {recorded: [{", "}]}"},
	} {
		if got := slices.Sorted(maps.Keys(compileSchema(t, tc.fragment).Properties)); !slices.Equal(got, slices.Sorted(slices.Values(tc.keys))) {
			t.Errorf("the schema has %v, the loader %v", got, tc.keys)
		}
		for _, key := range tc.keys {
			if !strings.Contains(manual, "`"+key+"`") {
				t.Errorf("the manual lacks %s", key)
			}
			found := inspectText(t, tc.before+key+": 1"+tc.after)
			if slices.ContainsFunc(found, func(f Finding) bool { return f.Code == "unknown-key" }) {
				t.Errorf("the loader does not know %s: %v", key, found)
			}
		}
	}
}

func TestSchemaAcceptsTheExamples(t *testing.T) {
	paths, err := filepath.Glob("../examples/*.yaml")
	if err != nil || len(paths) == 0 {
		t.Fatalf("got examples %v, %v", paths, err)
	}
	var configs []string
	for _, path := range paths {
		// The folder also holds files of other kinds, such as a fabric.
		if text := readText(t, path); strings.Contains(text, "traffic_pattern") || strings.Contains(text, "patterns_file") {
			configs = append(configs, text)
		}
	}
	for _, block := range regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllStringSubmatch(readText(t, "../docs/reference/config.md"), -1) {
		configs = append(configs, block[1])
	}
	schema := compileSchema(t, "")
	for _, config := range configs {
		if err := validateYAML(t, schema, config); err != nil {
			t.Errorf("%s\n%v", config, err)
		}
	}
}

func TestSchemaAndLoaderAgreeOnValues(t *testing.T) {
	schema := compileSchema(t, "")
	for keys, valid := range map[string]bool{
		"mem_type: VRam, xfer_op: read": true, "mem_type: gpu": false, "shard: 1": false, "flows: []": false,
		"shards: 1048576": true, "shards: 1048577": false, "shards: 2.0": true, "shards: 1.5": false,
		"start_sec: 31536000": true, "start_sec: 31536001": false, "start_sec: -1": false,
		"block_size: 1.5 kib, bounce_size: 1e6, bounce_min_blocks: 1": true, "block_size: 0": false, "block_size: 1X": false,
		"block_size: 1, shards: 2": false, "bounce_size: 1": false, "block_size: 1, bounce_min_blocks: 1": false,
		"storage: {read: [1MB]}": true, "storage: {read: [-1]}": false, "decode_compute_sec: 1, sleep_after_launch_sec: 1": false,
		`storage: {read: {"0": 1MB}}`: true, `storage: {read: {"0": -1}}`: false, "storage: {read: {all: 1}}": false,
		"budget: {max_congestion: 1.5}": true, "budget: {max_congestion: 0}": false, "budget: {}": false, "budget: {p99: 1}": false,
	} {
		config := "{world_size: 1, traffic_pattern: {matrix: [[1]], " + keys + "}}"
		if err, found := validateYAML(t, schema, config), inspectText(t, config); (err == nil) != valid || (len(found) == 0) != valid {
			t.Errorf("%s: the schema says %v, the loader %v", keys, err, found)
		}
	}
}
