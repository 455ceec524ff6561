package compare

import (
	"io"
	"strings"

	"github.com/ctperf/ctperf/internal/text"
)

// WriteText writes the result for a terminal.
func (r *Result) WriteText(w io.Writer) error {
	lines := []string{text.Printable(r.title()), ""}
	if r.Predicted != "" {
		lines = append(lines, r.caveat(), "")
	}
	for _, s := range r.sections() {
		lines = append(lines, s.title+":")
		for _, item := range s.items {
			lines = append(lines, "  "+text.Printable(item))
		}
		lines = append(lines, "")
	}
	rows, notes := r.table()
	if len(rows) > 0 {
		grid := append(text.Grid{heading}, rows...)
		lines = append(append(lines, grid.Lines()...), "")
	}
	if len(notes) > 0 {
		lines = append(append(lines, notes...), "")
	}
	return writeLines(w, append(lines, text.Printable(r.summary())))
}

func writeLines(w io.Writer, lines []string) error {
	_, err := io.WriteString(w, strings.Join(lines, "\n")+"\n")
	return err
}
