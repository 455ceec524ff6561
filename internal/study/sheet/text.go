package sheet

import (
	"io"
	"slices"
	"strings"

	"github.com/ctperf/ctperf/internal/text"
)

const predictedNotice = "These figures come from a model of the fabric. No byte was moved."

// WriteText leaves the conclusion last, where a terminal shows it.
func (s *Sheet) WriteText(w io.Writer) error {
	heading := []string{s.Title}
	if s.Predicted {
		heading = append(heading, "PREDICTED: "+predictedNotice)
	}
	blocks := [][]string{heading}
	for _, table := range s.Tables {
		blocks = append(blocks, slices.Concat([]string{table.Title}, table.lines(), []string{table.Note}))
	}
	blocks = append(blocks, s.Notes, s.Conclusion)

	var paragraphs []string
	for _, block := range blocks {
		var paragraph strings.Builder
		for _, line := range block {
			if line != "" {
				paragraph.WriteString(text.Printable(line) + "\n")
			}
		}
		if paragraph.Len() > 0 {
			paragraphs = append(paragraphs, paragraph.String())
		}
	}
	_, err := io.WriteString(w, strings.Join(paragraphs, "\n"))
	return err
}

func (t Table) lines() []string {
	// A Grid shortens its first column, which could make two rows read alike, so that one stays empty.
	grid := make(text.Grid, 1+len(t.Rows))
	for i := range grid {
		grid[i] = []string{""}
	}
	for c, column := range t.Columns {
		cells := []string{column.Title}
		for _, row := range t.Rows {
			cells = append(cells, row[c])
		}
		if column.Text {
			padRight(cells)
		}
		for i, cell := range cells {
			grid[i] = append(grid[i], cell)
		}
	}
	lines := grid.Lines()
	for i, line := range lines {
		lines[i] = strings.TrimRight(strings.TrimPrefix(line, "  "), " ")
	}
	return lines
}

func padRight(cells []string) {
	widest := 0
	for i, cell := range cells {
		cells[i] = text.Printable(cell)
		widest = max(widest, text.Width(cells[i]))
	}
	for i, cell := range cells {
		cells[i] += strings.Repeat(" ", widest-text.Width(cell))
	}
}
