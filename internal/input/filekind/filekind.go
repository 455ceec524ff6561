// Package filekind tells what a file is that was given in place of another, so
// that the message can name the command that reads it.
package filekind

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/ctperf/ctperf/internal/text"
)

// A Kind is a file that users have beside their workloads.
type Kind struct {
	// is and use go into a message.
	is, use string
	// header goes by a table's first line, and mark by all of a file's head. Either may be nil.
	header, mark *regexp.Regexp
}

const traceUse = "'ctperf generate --trace' makes a workload of it"

// The kinds that a command may want.
var (
	TransferLog = &Kind{
		is: "a TensorRT-LLM transfer log", use: "'ctperf generate --transfer-log' makes a workload of it",
		header: regexp.MustCompile(`\btask_type\W+unique_rid\b`),
	}
	Trace = &Kind{
		is: "a request trace", use: traceUse,
		// A whole cell, since a matrix's title may speak of tokens too.
		header: regexp.MustCompile(`(?i)^[^{#]*[,;\t|]\W*(num.?)?(context|request|input|prompt|prefill).?(tok(en)?s|len(gth)?)["\s]*([,;\t|]|$)`),
		mark:   regexp.MustCompile(`"(input_length|hash_ids|request_received_ms)"\s*:|"dynamo\.request\.trace`),
	}
	Result = &Kind{
		is: "the result of a run", use: "'ctperf report' shows it",
		mark: regexp.MustCompile(`"iterations_results"\s*:|^\{\s*("schema_version"\s*:\s*\d+,\s*"mode"|"kind"\s*:\s*"(sweep|capacity)")`),
	}
	Workload = &Kind{
		is: "a workload", use: "'ctperf sequential' runs it",
		mark: regexp.MustCompile(`\b(traffic_patterns?|patterns_file|matrix_file|tp_file)["']?\s*:|"(matrix|flows)"\s*:\s*\[`),
	}
	Deployment = &Kind{
		is: "a TensorRT-LLM deployment file", use: "'ctperf generate --deployment' makes a workload of it",
		mark: regexp.MustCompile(`(?m)^worker_config:`),
	}
	Model = &Kind{
		is: "a model's config", use: "'ctperf generate --model' makes a workload from it",
		mark: regexp.MustCompile(`"(model_type|num_hidden_layers)"\s*:|(?m)^num_layers:`),
	}
	// Sizing is what --model-config takes.
	Sizing = &Kind{
		is: "a KVBench deployment file", use: "give it to 'ctperf kvcache --model-config'",
		mark: regexp.MustCompile(`(?m)^(strategy|runtime):`),
	}
)

var (
	// kinds are in the order to try them. A page holds a result, a result lists
	// flows as a workload does, and a workload's metadata may hold any later mark.
	kinds = []*Kind{
		page, TransferLog,
		{
			is: "a TensorRT-LLM log of transfer times", use: "'ctperf generate --transfer-log' replays only logs that have a task_type column",
			header: regexp.MustCompile(`\bRequestID\b.*(Bandwidth\(Gbps\)|gen_side_transfer_time)`),
		},
		Result, Workload, Deployment, Model, Trace, Sizing,
		{is: "a fabric file", use: "give it to --fabric", mark: regexp.MustCompile(`(?m)^nic:`)},
	}
	page    = &Kind{is: "a report's page", use: "open it in a browser", mark: regexp.MustCompile(`(?is)^<!doctype html.*\bctperf\b`)}
	records = &Kind{is: "a table of records under a header", use: "if they are requests, " + traceUse}
)

func (k *Kind) heads(content []string) bool {
	return k.header != nil && len(content) > 0 && k.header.MatchString(content[0])
}

func (k *Kind) fits(content []string) bool {
	return k.heads(content) || k.mark != nil && k.mark.MatchString(strings.Join(content, "\n"))
}

// IsKnownTable is certain enough to overrule a parser, to which a trace of three
// requests in three columns is a matrix with labels.
func IsKnownTable(content []string) bool {
	return slices.ContainsFunc(kinds, func(k *Kind) bool { return k.heads(content) })
}

// Of tells what a file is that could not be read, or returns nil.
func Of(head Head) *Kind {
	head = head.unpacked()
	content := head.Content()
	if i := slices.IndexFunc(kinds, func(k *Kind) bool { return k.fits(content) }); i >= 0 {
		return kinds[i]
	}
	if isRecords(content, head.IsWhole()) {
		return records
	}
	return nil
}

// Instead words the mistake of giving this kind for what was expected.
func (k *Kind) Instead(expected string) string {
	return fmt.Sprintf("this is %s, not %s; %s", k.is, expected, k.use)
}

// Check returns an error for the first file that is plainly of another kind than k.
// It only explains a failure: a file that was read needs no check.
func (k *Kind) Check(paths ...string) error {
	for _, path := range paths {
		head := headOf(path)
		found := Of(head)
		// A broken trace or log is a table of records too.
		if found == nil || found == records && k.header != nil {
			continue
		}
		// A file may bear another's mark beside its own. Those that ctperf writes only quote it.
		ours := found == page || found == Result || found == Workload
		if found != k && (ours || !k.fits(head.unpacked().Content())) {
			return fmt.Errorf("%s: %s", text.Printable(path), found.Instead(k.is))
		}
	}
	return nil
}

// WorkloadIn returns the config in a folder that generate wrote, or "".
func WorkloadIn(folder string) string {
	path := filepath.Join(folder, "metadata.yaml")
	if _, err := os.Stat(path); err != nil {
		return ""
	}
	return path
}
