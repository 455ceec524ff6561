package patterns

import (
	"slices"
	"strings"
)

var (
	topLevelKeys = []string{"traffic_patterns", "traffic_pattern", "patterns_file", "world_size", "iters", "warmup_iters", "isolation_iters", "budget"}
	patternKeys  = []string{
		"name", "matrix_file", "tp_file", "matrix", "flows", "storage", "mem_type", "src_mem_type", "dst_mem_type", "xfer_op",
		"shards", "block_size", "bounce_size", "bounce_min_blocks",
		"start_sec", "sleep_before_launch_sec", "sleep_after_launch_sec", "decode_compute_sec", "budget", "metadata",
	}
	flowKeys    = []string{"src", "dst", "size"}
	storageKeys = []string{"read", "write"}
	budgetKeys  = []string{"max_p99_latency_ms", "min_bandwidth_GBps", "max_congestion"}
)

// level is a kind of mapping in a config.
type level struct {
	keys []string
	// name follows "a key of", and home follows "move it".
	name, home string
}

var (
	topLevel     = &level{topLevelKeys, "the top level", "to the top level of the config"}
	patternLevel = &level{patternKeys, "a pattern", "into a pattern"}
	flowLevel    = &level{flowKeys, "a flow", "into an item of a pattern's flows"}
	storageLevel = &level{storageKeys, "storage", "under a pattern's storage"}
	budgetLevel  = &level{budgetKeys, "a budget", "under budget"}
	levels       = []*level{topLevel, patternLevel, flowLevel, storageLevel, budgetLevel}
)

// unknownKey explains why f is not a key of the level where it stands. It
// returns the key of this level that was probably meant, or "".
func (d *document) unknownKey(f field, here *level) string {
	if d.full() {
		return ""
	}
	at := d.at(f.key)
	switch key, home := nearestKey(f.name, here); {
	case home == nil:
		d.errorf(at, "unknown-key", "unknown key %.64q; the keys here are %s", f.name, strings.Join(here.keys, ", "))
	case home == here:
		d.errorf(at, "unknown-key", "unknown key %.64q; did you mean %s?", f.name, key)
		return key
	case key == f.name:
		d.errorf(at, "unknown-key", "%s is not a key of %s; move it %s", key, here.name, home.home)
	default:
		d.errorf(at, "unknown-key", "unknown key %.64q; if you mean %s, also move it %s", f.name, key, home.home)
	}
	return ""
}

// nearestKey returns the key most like name and its level, or nil if none is
// alike. A tie goes to the level here.
func nearestKey(name string, here *level) (nearest string, home *level) {
	const longestTypo = 64
	if len(name) > longestTypo {
		return "", nil
	}
	name = strings.NewReplacer("-", "_", " ", "_").Replace(strings.ToLower(name))
	best := 2 + len(name)/4
	for _, l := range slices.Concat([]*level{here}, levels) {
		for _, key := range l.keys {
			if distance := editDistance(name, key); distance < min(best, len(key)-1) {
				best, nearest, home = distance, key, l
			}
		}
	}
	if home != nil || len(name) < 3 {
		return nearest, home
	}
	// A key cut short, such as sleep_before, or drawn out, such as iters_count.
	for _, key := range here.keys {
		if strings.HasPrefix(key, name) || strings.HasSuffix(key, "_"+name) || strings.HasPrefix(name, key+"_") {
			return key, here
		}
	}
	return "", nil
}

// editDistance counts the insertions, deletions, changes and swaps that turn a into b.
func editDistance(a, b string) int {
	older, previous, current := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range current {
		current[j] = j
	}
	for i := range len(a) {
		older, previous, current = previous, current, older
		current[0] = i + 1
		for j := range len(b) {
			change := previous[j]
			if a[i] != b[j] {
				change++
			}
			current[j+1] = min(change, previous[j+1]+1, current[j]+1)
			if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				current[j+1] = min(current[j+1], older[j-1]+1)
			}
		}
	}
	return current[len(b)]
}

// chooseOne records f as the one key in use among several that set the same thing.
func (d *document) chooseOne(chosen *field, f field) {
	if chosen.key != nil {
		d.errorf(d.at(f.key), "conflicting-keys", "%s sets the same thing as %s on line %d; keep one", f.name, chosen.name, chosen.key.Line)
	}
	*chosen = f
}
