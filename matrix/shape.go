package matrix

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/ctperf/ctperf/internal/input"
)

// sheet is what shows that a spreadsheet left its zeros empty. Dropping its
// empty rows and columns could leave a smaller square, with the ranks shifted.
type sheet struct {
	columns   int // of the first row, empty cells included
	emptyRows int
	shifted   bool // an empty row or column comes before a size
}

func (s *sheet) recordRow(line *splitLine, first bool) {
	s.shifted = s.shifted || s.emptyRows > 0
	if !first {
		return
	}
	s.columns = line.cells + line.padding
	if line.separator == blanks {
		s.columns = bytes.Count(line.text, []byte{'\t'}) + 1
		s.shifted = s.shifted || line.text[0] == '\t'
	}
}

func (p *parser) finish() (Matrix, []Problem, error) {
	if len(p.rows) == 0 {
		p.refuseRowless()
		return Matrix{}, nil, p.err()
	}
	labels := p.takeLabels()
	if p.checkSquare(labels) {
		p.checkLabels(labels)
	}
	if len(p.rows) > input.MaxRanks {
		p.refuseRanks(1)
	}
	if cap(p.flows) > 2*len(p.flows) {
		p.flows = slices.Clone(p.flows)
	}
	m, err := fromSorted(len(p.rows), p.flows)
	if err != nil {
		p.fail(1, 1, "too-large", "%v", err)
	}
	if err := p.err(); err != nil {
		return Matrix{}, nil, err
	}
	sortProblems(p.warnings)
	return m, p.warnings, nil
}

func (p *parser) refuseRowless() {
	if len(p.headings) == 0 {
		p.fail(1, 1, "empty-file", "the file has no rows; write a row of sizes for each rank, with 0 for no traffic")
	}
	for _, heading := range p.headings {
		first := heading[max(0, slices.IndexFunc(heading, func(f field) bool { return f.text != "" }))]
		p.fail(first.line, first.column, "bad-size",
			"the line that starts with %.32q is not a row of sizes, and none follows; write sizes like 4096, 64K or 1.5G", first.text)
	}
}

// refuseFields reports those of the fields that are not sizes.
func (p *parser) refuseFields(fields ...field) {
	for _, f := range fields {
		if p.abandoned {
			return
		}
		if _, code, message := readCell(f.text, p.separator); code != "" {
			p.fail(f.line, f.column, code, "%s", message)
		}
	}
}

// modelRow returns a row of the right length, so that the odd rows are reported
// even if the first is one of them.
func (p *parser) modelRow() row {
	if i := slices.IndexFunc(p.rows, func(r row) bool { return r.cells == len(p.rows) }); i >= 0 {
		return p.rows[i]
	}
	return p.rows[max(0, slices.IndexFunc(p.rows, func(r row) bool { return !r.miscut }))]
}

func (p *parser) checkSquare(labels labels) bool {
	model, even := p.modelRow(), true
	for _, r := range p.rows {
		even = even && r.cells == model.cells && !r.miscut
		switch {
		case r.cells == model.cells || r.miscut:
		case r.cells < model.cells && r.padded:
			p.fail(r.line, 1, "empty-cell", "this row ends in an empty cell after %d of %d; write 0 for no traffic", r.cells, model.cells)
		default:
			p.fail(r.line, 1, "ragged-matrix", "this row has a length of %d, but the one on line %d has %d; give each row a cell for every rank%s",
				r.cells, model.line, model.cells, p.lengthHint(max(r.cells, model.cells) > len(p.rows)))
		}
	}
	switch {
	case !even:
	case model.cells != len(p.rows):
		p.refuseOblong(model)
	case p.sheet.shifted && p.sheet.emptyRows > 0 && p.sheet.columns == len(p.rows)+p.sheet.emptyRows && labels.rows == nil:
		p.fail(model.line, 1, "empty-cell", "with its empty rows and columns the matrix has %d ranks, and without them %d; fill them with 0, or remove them",
			p.sheet.columns, len(p.rows))
	default:
		return true
	}
	return false
}

// lengthHint names what else may have made rows too long, or too short.
func (p *parser) lengthHint(tooLong bool) string {
	switch {
	case tooLong && p.separator == ',':
		return ", with no decimal comma or thousands separator (1,5 and 1,000 are two cells each)"
	case tooLong && p.separator == blanks:
		return ", with no space inside a number or a label"
	case tooLong:
		return ""
	}
	return ", with 0 for no traffic"
}

func (p *parser) refuseOblong(model row) {
	const fix = "remove them, or label both rows and columns and leave the corner cell empty"
	rows := len(p.rows)
	shape := fmt.Sprintf("the matrix is %d × %d (rows × columns)", rows, model.cells)
	switch {
	case rows == model.cells+1 && len(p.firstRowCounts) >= model.cells && model.cells > 1:
		p.fail(p.rows[0].line, 1, "numeric-labels", "%s, and its first row may be rank numbers; %s", shape, fix)
	case rows == model.cells-1 && rows > 1 && firstCellsCount(p.rows):
		p.fail(p.rows[0].line, 1, "numeric-labels", "%s, and its first column may be rank numbers; %s", shape, fix)
	case rows == model.cells-1 && len(p.headings) > 0:
		p.fail(model.line, 1, "non-square-matrix", "%s, with line %d taken for a heading; correct that line if it is a row, add the missing row, or remove the column that is no rank (labels go first)",
			shape, p.headings[len(p.headings)-1][0].line)
	default:
		p.fail(model.line, 1, "non-square-matrix", "%s; give it a row and a column for every rank%s", shape, p.lengthHint(model.cells > rows))
	}
}
