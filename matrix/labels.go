package matrix

import (
	"slices"
	"strconv"
)

// labels are the names that a file gives its ranks. Any part may be missing.
type labels struct {
	corner        field
	columns, rows []field
}

// countingFields returns the cells of a line that, after any corner cell, count
// up by one from 0 or 1.
func (s *splitLine) countingFields(line int) []field {
	if s.cells < 2 || len(s.runs) < s.cells-1 {
		return nil
	}
	fields := s.fields(line)
	if counts(fields) || counts(fields[1:]) {
		return fields
	}
	return nil
}

func counts(fields []field) bool {
	start := 0
	if fields[0].text == "1" {
		start = 1
	}
	for i, f := range fields {
		if f.text != strconv.Itoa(start+i) {
			return false
		}
	}
	return true
}

// firstCellsCount reports whether the first column counts up by one from 0 or 1.
func firstCellsCount(rows []row) bool {
	for i, r := range rows {
		if r.firstBytes != rows[0].firstBytes+int64(i) {
			return false
		}
	}
	return len(rows) > 0 && (rows[0].firstBytes == 0 || rows[0].firstBytes == 1)
}

func startsWithWord(r row) bool { return r.first.text != "" }

func mostStartWithWords(rows []row) bool {
	words := 0
	for _, r := range rows {
		if startsWithWord(r) {
			words++
		}
	}
	return 2*words > len(rows)
}

// takeLabels decides which cells are labels, and removes them from the rows and flows.
func (p *parser) takeLabels() labels {
	var found labels
	header := p.takeNumericHeader()
	numericHeader := header != nil
	if !numericHeader {
		header = p.wordHeader()
	}
	ranks := len(p.rows)
	numbered := header != nil && ranks > 1 && p.rows[0].cells == ranks+1 && firstCellsCount(p.rows)
	if numbered || mostStartWithWords(p.rows) {
		found.rows = p.takeRowLabels(numbered)
	} else {
		p.refuseFirstCells()
	}
	if len(header) == ranks+1 {
		found.corner, header = header[0], header[1:]
	}
	found.columns = header
	return found
}

// takeNumericHeader removes a first row of rank numbers. They are labels for
// certain only if the rows have labels too, and the corner is not a size.
func (p *parser) takeNumericHeader() []field {
	header, body := p.firstRowCounts, p.rows[1:]
	if header == nil || len(body) < 2 || body[0].cells != len(body)+1 {
		return nil
	}
	cornerless := len(header) == len(body) && counts(header)
	cornered := len(header) == len(body)+1 && counts(header[1:])
	numbered := firstCellsCount(body)
	switch {
	case cornered && p.rows[0].firstBytes >= 0:
		if numbered && header[1].text == strconv.FormatInt(body[0].firstBytes, 10) {
			p.warn(header[0].line, header[0].column, "numbered-edges",
				"the first row and column count like rank numbers, but are read as sizes; if they are labels, put a word such as src in the corner cell")
		}
		return nil
	case !cornered && !cornerless, !numbered && !mostStartWithWords(body):
		return nil
	}
	p.rows, p.firstRowCounts, p.labelRows = body, nil, 1
	p.flows = slices.DeleteFunc(p.flows, func(f Flow) bool { return f.Src == 0 })
	for i := range p.flows {
		p.flows[i].Src--
	}
	return header
}

// wordHeader returns a heading that has a label for each column: the one that
// names the first row, or else the last.
func (p *parser) wordHeader() (header []field) {
	isSize := func(f field) bool { return looksLikeSize([]byte(f.text)) }
	namesFirstRow := func(f field) bool { return f.text != "" && f.text == p.rows[0].first.text }
	for _, heading := range slices.Backward(p.headings) {
		fits := len(heading) == len(p.rows) || len(heading) == len(p.rows)+1 && p.rows[0].cells == len(heading)
		switch hasSize := slices.ContainsFunc(heading, isSize); {
		case hasSize && header == nil && len(heading) == p.rows[0].cells:
			p.refuseMixedHeading(heading)
		case !hasSize && fits && (header == nil || slices.ContainsFunc(heading, namesFirstRow)):
			header = heading
		}
	}
	return header
}

// refuseMixedHeading refuses a line of sizes and words that is as long as a row.
// If the matrix lacks a row, this is it.
func (p *parser) refuseMixedHeading(heading []field) {
	first, cells := heading[0], heading
	missing := row{line: first.line, cells: len(heading)}
	if mostStartWithWords(p.rows) {
		missing.first, cells = first, heading[1:]
	}
	before := len(p.problems)
	if len(p.rows)+1 == len(cells) {
		p.refuseFields(cells...)
	}
	if len(p.problems) > before {
		p.rows = slices.Insert(p.rows, 0, missing)
		return
	}
	p.fail(first.line, first.column, "bad-labels",
		"this line has both words and sizes, so it may be a heading or a row with a typo; correct the row, or put # before the heading")
}

func (p *parser) takeRowLabels(numbered bool) []field {
	names := make([]field, len(p.rows))
	for i := range p.rows {
		r := &p.rows[i]
		names[i] = r.first
		r.cells--
		if numbered {
			names[i].text = strconv.FormatInt(r.firstBytes, 10)
		} else if !startsWithWord(*r) {
			p.fail(r.line, r.first.column, "bad-labels", "this row does not start with a name, but most rows do; label every row or none")
			r.miscut = true
		}
	}
	p.labelColumns = 1
	p.flows = slices.DeleteFunc(p.flows, func(f Flow) bool { return f.Dst == 0 })
	for i := range p.flows {
		p.flows[i].Dst--
	}
	return names
}

// refuseFirstCells reports the first cells that were kept in case they were labels.
func (p *parser) refuseFirstCells() {
	for i, r := range p.rows {
		switch {
		case r.firstBytes >= 0:
		case i == 0 && r.first.text == "":
			p.fail(r.line, r.first.column, "empty-cell",
				"the cell is empty; write 0 for no traffic or, if it is the corner of numeric labels, number both rows and columns 0, 1, 2 and so on")
		default:
			p.refuseFields(r.first)
		}
	}
}
