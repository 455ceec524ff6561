// Package configwriter writes a generated workload as a config, in a folder that
// can be moved.
package configwriter

import (
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/ctperf/ctperf/internal/sys/atomicfile"
	"github.com/ctperf/ctperf/internal/text"
	"github.com/ctperf/ctperf/patterns"
)

const (
	configName   = "metadata.yaml"
	patternsName = "patterns.jsonl"
	matrixName   = "matrix.txt"

	// mark starts a config that generate wrote, and so may replace.
	mark = "# Written by: ctperf generate"
)

const (
	// YAML is easier to edit, but slow to load beyond these.
	maxInlinePatterns, maxInlineFlows = 1000, 10_000
	// maxLineFlows keeps a line of a patterns file within the loader's limits.
	maxLineFlows = 250_000
	// maxMatrixRanks bounds the one form that grows with the square of the ranks.
	maxMatrixRanks = 4096
)

// A Config is what generate has to write.
type Config struct {
	// Command holds each flag with its value, for the comment at the top.
	Command               []string
	Iters, IsolationIters int
	Memory                patterns.Memory
	// MaxInFlight is left out if it is 0.
	MaxInFlight   int
	SummaryBudget patterns.Budget
	ClassBudgets  []patterns.ClassBudget
	Patterns      []patterns.Pattern
	Background    []patterns.Background
}

// HoldsPattern reports whether a config can have this pattern as its only one.
func HoldsPattern(ranks int, flows int64) bool {
	return flows <= maxLineFlows || ranks <= maxMatrixRanks
}

func (c *Config) ranks() int { return c.Patterns[0].Matrix.Ranks() }

// files has paths within the folder. The config comes last.
func (c *Config) files() ([]atomicfile.File, error) {
	background, err := c.backgroundFiles()
	if err != nil {
		return nil, err
	}
	workload, err := c.workloadFiles()
	return append(background, workload...), err
}

// workloadFiles chooses the form by the size.
func (c *Config) workloadFiles() ([]atomicfile.File, error) {
	flows, widest := 0, 0
	for _, p := range c.Patterns {
		// A storage size costs the loader no more than a flow.
		entries := len(p.Matrix.Flows()) + writtenSizes(p.Reads()) + writtenSizes(p.Writes())
		flows, widest = flows+entries, max(widest, entries)
	}
	switch {
	case len(c.Patterns) <= maxInlinePatterns && flows <= maxInlineFlows:
		return []atomicfile.File{c.config(c.writeInline)}, nil
	case widest <= maxLineFlows:
		return []atomicfile.File{{Path: patternsName, Write: c.writeLines}, c.config(func(w io.Writer) {
			fmt.Fprintln(w, "patterns_file:", patternsName)
		})}, nil
	case len(c.Patterns) == 1 && c.ranks() <= maxMatrixRanks:
		return []atomicfile.File{{Path: matrixName, Write: c.Patterns[0].Matrix.Write}, c.config(func(w io.Writer) {
			fmt.Fprintln(w, "traffic_patterns:")
			c.writeKeys(w, &c.Patterns[0])
			fmt.Fprintln(w, "  matrix_file:", matrixName)
		})}, nil
	}
	return nil, fmt.Errorf("a pattern has %d flows and storage sizes, and a config of this size can list %d in one; use fewer ranks", widest, maxLineFlows)
}

func (c *Config) config(writePatterns func(io.Writer)) atomicfile.File {
	return atomicfile.File{Path: configName, Write: func(w io.Writer) error {
		const width = 96
		line := mark
		for _, flag := range c.Command {
			// A line break in a file's name must not end the comment.
			flag = text.Printable(flag)
			if len(line)+len(flag) > width {
				fmt.Fprintln(w, line, `\`)
				line = "#  "
			}
			line += " " + flag
		}
		fmt.Fprintf(w, "%s\nworld_size: %d\niters: %d\nisolation_iters: %d\n", line, c.ranks(), c.Iters, c.IsolationIters)
		if c.MaxInFlight > 0 {
			fmt.Fprintln(w, "max_in_flight:", c.MaxInFlight)
		}
		c.writePooledBudgets(w)
		c.writeBackground(w)
		writePatterns(w)
		return nil
	}}
}

// A patternKey's value is JSON, which YAML reads alike.
type patternKey struct{ name, value string }

// keys lists what is set in a pattern, other than its flows.
func (c *Config) keys(p *patterns.Pattern) []patternKey {
	keys := []patternKey{{"name", quote(p.Name)}}
	if p.Class != "" {
		keys = append(keys, patternKey{"class", quote(p.Class)})
	}
	if c.Memory != patterns.Auto {
		keys = append(keys, patternKey{"mem_type", strconv.Quote(string(c.Memory))})
	}
	for _, key := range []patternKey{
		{"start_sec", exactSeconds(p.Start.Nanoseconds())},
		{"sleep_before_launch_sec", exactSeconds(p.SleepBefore.Nanoseconds())},
		{"decode_compute_sec", exactSeconds(p.SleepAfter.Nanoseconds())},
		{"block_size", strconv.FormatInt(p.BlockSize, 10)},
		{"bounce_size", strconv.FormatInt(p.BounceSize, 10)},
		{"bounce_min_blocks", strconv.Itoa(p.BounceMinBlocks)},
		{"storage", storageValue(p)},
		{"recorded", recordedValue(p.Recorded)},
		{"metadata", string(p.Metadata)},
	} {
		if key.value != "0" && key.value != "" {
			keys = append(keys, key)
		}
	}
	return keys
}

func quote(text string) string {
	quoted, _ := json.Marshal(text) // a string always encodes
	return string(quoted)
}

// exactNumber and exactSeconds have no exponent, which some YAML readers would take for text.
func exactNumber(number float64) string { return strconv.FormatFloat(number, 'f', -1, 64) }

func exactSeconds(nanoseconds int64) string {
	decimal := fmt.Sprintf("%d.%09d", nanoseconds/1e9, nanoseconds%1e9)
	return strings.TrimSuffix(strings.TrimRight(decimal, "0"), ".")
}

func (c *Config) writeKeys(w io.Writer, p *patterns.Pattern) {
	lead := "-"
	for _, key := range c.keys(p) {
		fmt.Fprintf(w, "%s %s: %s\n", lead, key.name, key.value)
		lead = " "
	}
}

func (c *Config) writeInline(w io.Writer) {
	fmt.Fprintln(w, "traffic_patterns:")
	for _, p := range c.Patterns {
		c.writeKeys(w, &p)
		writeFlows(w, &p)
	}
}

func writeFlows(w io.Writer, p *patterns.Pattern) {
	if len(p.Matrix.Flows()) > 0 {
		fmt.Fprintln(w, "  flows:")
	}
	for _, f := range p.Matrix.Flows() {
		fmt.Fprintf(w, "  - {src: %d, dst: %d, size: %d}\n", f.Src, f.Dst, f.Bytes)
	}
}

func (c *Config) writeLines(w io.Writer) error {
	for _, p := range c.Patterns {
		lead := "{"
		for _, key := range c.keys(&p) {
			fmt.Fprintf(w, `%s"%s":%s`, lead, key.name, key.value)
			lead = ","
		}
		if len(p.Matrix.Flows()) == 0 {
			fmt.Fprintln(w, "}")
			continue
		}
		lead = `,"flows":[`
		for _, f := range p.Matrix.Flows() {
			fmt.Fprintf(w, `%s{"src":%d,"dst":%d,"size":%d}`, lead, f.Src, f.Dst, f.Bytes)
			lead = ","
		}
		fmt.Fprintln(w, "]}")
	}
	return nil
}

// storageValue is a pattern's storage key as JSON, or empty if it has none.
func storageValue(p *patterns.Pattern) string {
	var lists []string
	if reads := p.Reads(); len(reads) > 0 {
		lists = append(lists, `"read":`+sizeList(reads))
	}
	if writes := p.Writes(); len(writes) > 0 {
		lists = append(lists, `"write":`+sizeList(writes))
	}
	if lists == nil {
		return ""
	}
	return "{" + strings.Join(lists, ", ") + "}"
}

// recordedValue is a pattern's recorded key as JSON, or empty if it has none.
func recordedValue(list []patterns.Recorded) string {
	if len(list) == 0 {
		return ""
	}
	items := make([]string, len(list))
	for i, r := range list {
		items[i] = fmt.Sprintf(`{"src": %d, "dst": %d, "bytes": %d, "descriptors": %d, "prepare_ms": %s, "queue_ms": %s, "transfer_ms": %s, "task_ms": %s}`,
			r.Src, r.Dst, r.Bytes, r.Descriptors, exactNumber(r.PrepareMs), exactNumber(r.QueueMs), exactNumber(r.TransferMs), exactNumber(r.TaskMs))
	}
	return "[" + strings.Join(items, ", ") + "]"
}

// sizeList gives a size for each rank up to the last with work. If that would be
// long and mostly zeros, it maps the ranks to their sizes.
func sizeList(sizes patterns.StorageSizes) string {
	if isMapped(sizes) {
		mapping := []byte("{")
		for i, r := range sizes {
			if i > 0 {
				mapping = append(mapping, ", "...)
			}
			mapping = fmt.Appendf(mapping, `"%d": %d`, r.Rank, r.Bytes)
		}
		return string(mapping) + "}"
	}
	return strings.ReplaceAll(fmt.Sprint(sizes.ByRank(listLength(sizes))), " ", ", ")
}

func isMapped(sizes patterns.StorageSizes) bool {
	const shortList, mostPerSize = 64, 4
	return listLength(sizes) > max(shortList, mostPerSize*len(sizes))
}

// listLength leaves out the zeros at the end, which the loader puts back.
func listLength(sizes patterns.StorageSizes) int {
	if len(sizes) == 0 {
		return 0
	}
	return sizes[len(sizes)-1].Rank + 1
}

// writtenSizes counts those in a sizeList.
func writtenSizes(sizes patterns.StorageSizes) int {
	if isMapped(sizes) {
		return len(sizes)
	}
	return listLength(sizes)
}
