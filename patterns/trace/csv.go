package trace

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/ctperf/ctperf/internal/text"
)

// csvSource feeds encoding/csv the remaining lines, with comments blanked so
// that it still counts them.
type csvSource struct {
	lines  traceLines
	unread bytes.Buffer
}

func (s *csvSource) Read(p []byte) (int, error) {
	if s.unread.Len() == 0 && s.lines.NextText() {
		if !isComment(s.lines.content()) {
			s.unread.Write(s.lines.Text)
		}
		s.unread.WriteByte('\n')
	}
	return s.unread.Read(p)
}

// readCSV reads from the current line on.
func readCSV(lines traceLines, found *rows) error {
	h, err := findHeader(lines, found)
	if err != nil {
		return err
	}
	headerLine := lines.Number
	t, err := newTable(found, h.format, h.separator != ',')
	if err != nil {
		return &lineError{headerLine, err}
	}
	found.doubtUnit(h.heading)
	reader := newCSVReader(&csvSource{lines: lines}, h.separator)
	for {
		cells, err := reader.Read()
		if lines.Err != nil {
			return lines.err()
		}
		if broken, ok := errors.AsType[*csv.ParseError](err); ok {
			return &lineError{headerLine + broken.StartLine, fmt.Errorf("the row is not valid CSV: %w", broken.Err)}
		}
		if err != nil {
			break
		}
		line, _ := reader.FieldPos(0)
		if err := h.addRow(cells, headerLine+line, t); err != nil {
			return err
		}
	}
	return t.ambiguity()
}

func (h *header) addRow(cells []string, line int, t *table) error {
	for i := range cells {
		cells[i] = strings.TrimSpace(cells[i])
	}
	// Files that were joined repeat their header.
	if usedCells(cells) == 0 || slices.Equal(cells, h.names) {
		return nil
	}
	if columns := usedCells(h.names); len(cells) < columns || usedCells(cells) > columns {
		row := quote(strings.Join(cells, string(h.separator)))
		return &lineError{line, fmt.Errorf("%s has %s, but the header has %d", row, text.Count(len(cells), "cell"), columns)}
	}
	var r record
	for role, at := range h.at {
		if at != absent && (cells[at] != "" || role == int(inputRole) || role == int(outputRole)) {
			r[role] = cell{h.names[at], cells[at]}
		}
	}
	// Only a session's later turns can do without.
	if at := h.at[timeRole]; at != absent && cells[at] == "" && !r[sessionRole].present() {
		return &lineError{line, badValue(h.names[at], "", errors.New("give every request a timestamp, or remove the column"))}
	}
	return t.add(line, &r)
}

// usedCells leaves out the empty cells at the end of a row.
func usedCells(cells []string) int {
	n := len(cells)
	for n > 0 && cells[n-1] == "" {
		n--
	}
	return n
}
