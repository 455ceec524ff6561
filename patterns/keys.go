package patterns

import (
	"gopkg.in/yaml.v3"

	"slices"
	"strings"

	"github.com/ctperf/ctperf/internal/input"
)

var (
	firstTopLevelKeys = []string{"traffic_patterns", "traffic_pattern", "patterns_file", "world_size", "iters", "warmup_iters", "isolation_iters", "budget"}
	topLevelKeys      = slices.Concat(firstTopLevelKeys, []string{"max_in_flight", "background", "summary_budget", "class_budgets"})
	patternKeys       = []string{
		"name", "class", "matrix_file", "tp_file", "matrix", "flows", "storage", "mem_type", "src_mem_type", "dst_mem_type", "xfer_op",
		"shards", "block_size", "bounce_size", "bounce_min_blocks",
		"start_sec", "sleep_before_launch_sec", "sleep_after_launch_sec", "decode_compute_sec", "budget", "recorded", "metadata",
	}
	// These are a background pattern's alone.
	pacingKeys  = []string{"rate", "period_sec"}
	flowKeys    = []string{"src", "dst", "size"}
	storageKeys = []string{"read", "write"}
	budgetKeys  = []string{"max_p99_latency_ms", "min_bandwidth_GBps", "max_congestion", "max_p99_end_to_end_ms", "max_p99_queue_ms"}
	// The first release's configs may hold anchors under the keys that came later.
	laterKeys = slices.Concat(topLevelKeys[len(firstTopLevelKeys):], pacingKeys, []string{"class", "recorded"})
)

// level is a kind of mapping in a config.
type level struct {
	keys []string
	// name follows "a key of", and home follows "move it".
	name, home string
}

var (
	topLevel        = &level{topLevelKeys, "the top level", "to the top level of the config"}
	patternLevel    = &level{patternKeys, "a pattern", "into a pattern"}
	backgroundLevel = &level{slices.Concat(patternKeys, pacingKeys), "a background pattern", "into a pattern under background"}
	flowLevel       = &level{flowKeys, "a flow", "into an item of a pattern's flows"}
	storageLevel    = &level{storageKeys, "storage", "under a pattern's storage"}
	budgetLevel     = &level{budgetKeys, "a budget", "under budget"}
	// This one is not among the levels: its keys are too plain to suggest elsewhere.
	recordedLevel = &level{recordedKeys, "recorded", "under a pattern's recorded"}
	levels        = []*level{topLevel, patternLevel, backgroundLevel, flowLevel, storageLevel, budgetLevel}
)

// unknownKey explains why f is not a key of the level where it stands. It
// returns the key of this level that was probably meant, or "".
func (d *document) unknownKey(f field, here *level) string {
	if d.full() {
		return ""
	}
	at := d.at(f.Key)
	switch key, home := nearestKey(f.Name, here); {
	case here == topLevel && f.Name == "duration":
		d.errorf(at, "unknown-key", "duration is not a key of a config; give the flag --duration")
	case here == budgetLevel && f.Value.Kind == yaml.MappingNode:
		d.errorf(at, "unknown-key", "unknown key %.64q; a budget for a class goes under class_budgets", f.Name)
	case home == nil:
		d.errorf(at, "unknown-key", "unknown key %.64q; the keys here are %s", f.Name, strings.Join(here.keys, ", "))
	case home == here:
		d.errorf(at, "unknown-key", "unknown key %.64q; did you mean %s?", f.Name, key)
		return key
	case key == f.Name:
		d.errorf(at, "unknown-key", "%s is not a key of %s; move it %s", key, here.name, home.home)
	default:
		d.errorf(at, "unknown-key", "unknown key %.64q; if you mean %s, also move it %s", f.Name, key, home.home)
	}
	return ""
}

// nearestKey returns the key most like name and its level, or nil if none is
// alike. A tie goes to the level here.
func nearestKey(name string, here *level) (nearest string, home *level) {
	// Otherwise max_p99_queue_ms would be the nearest.
	name = strings.Replace(name, "_e2e_", "_end_to_end_", 1)
	var everywhere []string
	ordered := slices.Concat([]*level{here}, levels)
	for _, l := range ordered {
		everywhere = append(everywhere, l.keys...)
	}
	if keys, match := input.Nearest(name, everywhere); match == input.Typo {
		return keys[0], ordered[slices.IndexFunc(ordered, func(l *level) bool { return slices.Contains(l.keys, keys[0]) })]
	}
	if keys, match := input.Nearest(name, here.keys); match == input.Partial {
		return keys[0], here
	}
	return "", nil
}

// chooseOne records f as the one key in use among several that set the same thing.
func (d *document) chooseOne(chosen *field, f field) {
	if chosen.Key != nil {
		d.Failf(f.Key, "conflicting-keys", "%s sets the same thing as %s on line %d; keep one", f.Name, chosen.Name, chosen.Key.Line)
	}
	*chosen = f
}
