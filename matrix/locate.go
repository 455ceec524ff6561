package matrix

import "io"

// Locate returns where the cell from rank src to rank dst stands in a matrix
// file. It fails if the text is not a matrix, or has no such cell.
func Locate(r io.Reader, src, dst int) (line, column int, ok bool) {
	// Whether the first row is labels is known only at the end.
	var candidates [2][]field
	var p parser
	p.onRow = func() {
		if i := len(p.rows) - src; i == 0 || i == 1 {
			candidates[i] = p.current.fields(p.line)
		}
	}
	m, _, err := p.parse(r)
	if err != nil || min(src, dst) < 0 || max(src, dst) >= m.ranks {
		return 0, 0, false
	}
	cell := candidates[p.labelRows][dst+p.labelColumns]
	return cell.line, cell.column, true
}
