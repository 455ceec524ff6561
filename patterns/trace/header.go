package trace

import (
	"encoding/csv"
	"fmt"
	"io"
	"strings"
)

const (
	maxTitleLines = 16
	nameColumns   = "name its columns with --trace-input-column, --trace-output-column and --trace-time-column"
)

// A header is the first row of a CSV table.
type header struct {
	heading
	separator rune
	format    format
	at        [roles]int
}

func newCSVReader(source io.Reader, separator rune) *csv.Reader {
	reader := csv.NewReader(source)
	reader.Comma = separator
	reader.FieldsPerRecord = -1
	reader.TrimLeadingSpace = separator != '\t' // it would swallow empty cells
	reader.ReuseRecord = true
	return reader
}

// findHeader looks from the current line on, past titles.
func findHeader(lines traceLines, found *rows) (*header, error) {
	firstLine, first := lines.Number, quote(string(lines.content()))
	for skipped := range maxTitleLines {
		if h := parseHeader(string(lines.Text), &found.options); h != nil {
			if err := h.findColumns(&found.options); err != nil {
				return nil, &lineError{lines.Number, err}
			}
			if skipped > 0 {
				found.notes.say("skipped the text above the header at %v, from %s on", found.at(lines.Number), first)
			}
			return h, nil
		}
		if !lines.nextContent() {
			break
		}
	}
	if lines.Err != nil {
		return nil, lines.err()
	}
	if found.options.InputColumn != "" {
		return nil, &lineError{firstLine, fmt.Errorf("--trace-input-column is %s, but the header %s has no such column", quote(found.options.InputColumn), first)}
	}
	return nil, &lineError{firstLine, fmt.Errorf("%s does not start a known trace (Mooncake, AIPerf, Dynamo, Bailian, Azure, BurstGPT or Vidur); for another table, %s", first, nameColumns)}
}

// parseHeader returns nil for a line that is no header.
func parseHeader(line string, o *Options) *header {
	for _, separator := range ",;\t|" {
		names, err := newCSVReader(strings.NewReader(line), separator).Read()
		if err != nil {
			continue
		}
		for i, name := range names {
			names[i] = strings.TrimSpace(name)
		}
		h := newHeading(names)
		if f, ok := h.recognise(o); ok {
			return &header{heading: h, separator: separator, format: f}
		}
	}
	return nil
}

func (h *header) findColumns(o *Options) (err error) {
	h.at, err = h.locate(h.format)
	if err != nil {
		return err
	}
	for _, other := range knownFormats {
		if i, chosen := h.index(other.columns[inputRole]), h.at[inputRole]; o.InputColumn == "" && i != absent && i != chosen {
			return fmt.Errorf("%w, or choose with --trace-input-column", h.twice(min(i, chosen), max(i, chosen)))
		}
	}
	for r, name := range o.columns() {
		if name != "" && h.at[r] == absent {
			return h.lacks(role(r), name)
		}
	}
	return h.checkTime(h.format, o)
}
