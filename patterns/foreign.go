package patterns

import (
	"bytes"
	"compress/gzip"
	"io"
	"regexp"
	"strings"

	"github.com/ctperf/ctperf/internal/input"
)

// A fileHead is the start of a file. As a writer it keeps only that much.
type fileHead []byte

func (h *fileHead) Write(p []byte) (int, error) {
	*h = append(*h, p[:min(len(p), input.BufferBytes-len(*h))]...)
	return len(p), nil
}

func (h fileHead) isWhole() bool { return len(h) < input.BufferBytes }

// content returns the lines that are neither blank nor comments. What is not
// text is for the file's reader to report.
func (h fileHead) content() (content []string) {
	for lines := input.NewLines(bytes.NewReader(h), nil); lines.Next(); {
		if isContent(lines.Text) {
			content = append(content, string(bytes.TrimSpace(lines.Text)))
		}
	}
	return content
}

// unpacked looks into a gzipped file, as traces often are.
func (h fileHead) unpacked() fileHead {
	packed, err := gzip.NewReader(bytes.NewReader(h))
	if err != nil {
		return h
	}
	text, _ := io.ReadAll(io.LimitReader(packed, input.BufferBytes)) // a head may end anywhere
	return text
}

// A foreignFormat is a file that users have beside their workloads, and may give in place of one.
type foreignFormat struct {
	mark *regexp.Regexp
	// is and use go into a message.
	is, use string
}

const traceUse = "'ctperf generate --trace' makes a workload of it"

var (
	// knownTables go by the first line.
	knownTables = []foreignFormat{
		{regexp.MustCompile(`\btask_type\W+unique_rid\b`), "a TensorRT-LLM transfer log", "'ctperf generate --transfer-log' makes a workload of it"},
		{regexp.MustCompile(`\bRequestID\b.*(Bandwidth\(Gbps\)|gen_side_transfer_time)`), "a TensorRT-LLM log of transfer times", "'ctperf generate --transfer-log' replays only logs that have a task_type column"},
		{regexp.MustCompile(`(?i)^[^{#]*[,;\t|]\W*(context.?tokens|request.?tokens|input.?length|num.?prefill.?tokens)\b`), "a request trace", traceUse},
	}
	savedResult = foreignFormat{
		regexp.MustCompile(`"iterations_results"\s*:|^\{\s*("schema_version"\s*:\s*\d+,\s*"mode"|"kind"\s*:\s*"(sweep|capacity)")`), "the result of a run", "'ctperf report' shows it",
	}
	knownDocuments = []foreignFormat{
		{regexp.MustCompile(`(?m)^worker_config:`), "a TensorRT-LLM deployment file", "'ctperf generate --deployment' makes a workload of it"},
		{regexp.MustCompile(`"(model_type|num_hidden_layers)"\s*:|(?m)^num_layers:`), "a model's config", "'ctperf generate --model' makes a workload from it"},
		{regexp.MustCompile(`"(input_length|hash_ids|request_received_ms)"\s*:|"dynamo\.request\.trace`), "a request trace", traceUse},
		{regexp.MustCompile(`(?m)^nic:`), "a fabric file", "give it to --fabric"},
	}
	// workloadKey is in a config or a patterns_file, whose metadata may hold any of the marks above.
	workloadKey = regexp.MustCompile(`\b(traffic_patterns?|patterns_file|matrix_file|tp_file)["']?\s*:|"(matrix|flows)"\s*:\s*\[`)
)

func firstMatch(formats []foreignFormat, text string) *foreignFormat {
	for i := range formats {
		if formats[i].mark.MatchString(text) {
			return &formats[i]
		}
	}
	return nil
}

// knownTable is certain enough to overrule a parser, to which a trace of three
// requests in three columns is a matrix with labels.
func knownTable(content []string) *foreignFormat {
	if len(content) == 0 {
		return nil
	}
	return firstMatch(knownTables, content[0])
}

// recognise tells what a file is that could not be read, or returns nil.
func recognise(head fileHead) *foreignFormat {
	head = head.unpacked()
	content := head.content()
	text := strings.Join(content, "\n")
	if table := knownTable(content); table != nil {
		return table
	}
	// A result lists flows, as a workload does.
	if savedResult.mark.MatchString(text) {
		return &savedResult
	}
	if known := firstMatch(knownDocuments, text); known != nil && !workloadKey.MatchString(text) {
		return known
	}
	if isRecords(content, head.isWhole()) {
		return &foreignFormat{is: "a table of records under a header", use: "if they are requests, " + traceUse}
	}
	return nil
}

var wordOrDate = regexp.MustCompile(`^[\s"]*(\pL|\d{4}[-/]\d\d?[-/])`)

// isRecords reports whether lines are a header of words over rows that no few
// mistakes could have made of a matrix with labels.
func isRecords(lines []string, whole bool) bool {
	if len(lines) < 2 || strings.ContainsAny(lines[0], "{:") || !strings.ContainsAny(lines[0], ",;\t") {
		return false
	}
	separator := lines[0][strings.IndexAny(lines[0], ",;\t"):][:1]
	header, rows := strings.Split(lines[0], separator), lines[1:]
	// The first column may hold a matrix's labels, and have no title.
	textCells := make([]int, len(header))
	for _, title := range header[1:] {
		if !wordOrDate.MatchString(title) {
			return false
		}
	}
	for i, row := range rows {
		cells := strings.Split(row, separator)
		if cutShort := !whole && i == len(rows)-1; len(cells) != len(header) && !cutShort {
			return false
		}
		for column := 1; column < min(len(cells), len(header)); column++ {
			if wordOrDate.MatchString(cells[column]) {
				textCells[column]++
			}
		}
	}
	for _, count := range textCells {
		if count > 1 && count >= len(rows)-1 {
			return true
		}
	}
	return len(rows) > 2*len(header) || whole && 2*len(rows) < len(header)-1
}

// refuseForeign replaces all that a reader made of a file, which would only be noise.
func (fs *findings) refuseForeign(path, expected string, format *foreignFormat) {
	*fs = findings{}
	fs.errorf(startOf(path), "wrong-file", "this is %s, not %s; %s", format.is, expected, format.use)
}
