package matrix

import (
	"bytes"
	"errors"
	"io"
	"regexp"
	"slices"
	"sync"

	"github.com/ctperf/ctperf/internal/input"
)

const (
	maxLines      = 8 * input.MaxRanks
	maxHeadings   = 16
	maxLabelBytes = 128
)

// Parse reads a text matrix as editors, spreadsheets and numpy save one: a row
// a line, with sizes as ParseSize takes them between blanks, commas or
// semicolons. Comments from "#", titles and labels are skipped. The text is
// UTF-8, or UTF-16 with a byte-order mark. Parse may be called from several
// goroutines.
//
// If the text is not a square matrix the error is a *ParseError with all that is
// wrong; any other error is r's. The problems returned beside a matrix are warnings.
func Parse(r io.Reader) (Matrix, []Problem, error) {
	var p parser
	return p.parse(r)
}

// parser builds a matrix from lines, and goes on past those that are wrong.
// Only the shape of the whole tells labels from sizes, so until finish the rows
// and flows are numbered as in the file, labels included.
type parser struct {
	report
	line      int
	current   splitLine
	saved     []byte    // the text of current, which outlives the reader's buffer
	separator separator // set by a "sep=" line, or else by the first row

	headings [][]field // the lines of words above the first row
	rows     []row
	flows    []Flow
	cells    int // how many are not 0
	// firstRowCounts is the first row, if it could be numeric column labels.
	firstRowCounts []field
	sheet          sheet
	unitless       bool // some non-zero size has no unit
	// labelRows and labelColumns are 1 once labels are taken from the rows and flows.
	labelRows, labelColumns int

	// The non-zero cells of a matrix are often all alike.
	lastCell  string
	lastBytes int64

	// onRow, if set, is called before the current line becomes a row, and no flows are kept.
	onRow func()
}

type row struct {
	line, cells int
	first       field // its text is kept only if it is not a size
	firstBytes  int64 // -1 if the first cell is not a size
	padded      bool  // it ends in empty cells
	miscut      bool  // a problem already explains its length
}

type buffers struct {
	read [input.BufferBytes]byte
	runs [256]run
	rows [1024]row
}

var bufferPool = sync.Pool{New: func() any { return new(buffers) }}

func (p *parser) parse(r io.Reader) (Matrix, []Problem, error) {
	pooled := bufferPool.Get().(*buffers)
	defer bufferPool.Put(pooled)
	p.current.runs, p.rows = pooled.runs[:0], pooled.rows[:0]
	lines := input.NewLines(r, pooled.read[:])
	for !p.abandoned {
		more := lines.Next()
		p.line = lines.Number
		switch {
		case errors.Is(lines.Err, input.ErrTooLong):
			p.refuseLongLine(lines.Text)
		case lines.Err != nil:
			return Matrix{}, nil, lines.Err
		case !more:
			return p.finish()
		case p.line > maxLines:
			p.abandon(p.line, 1, "too-large", "the file has more than %d lines; remove those that are not rows", maxLines)
		default:
			p.parseLine(lines.Text)
		}
	}
	return Matrix{}, nil, p.err()
}

func (p *parser) refuseLongLine(text []byte) {
	if !p.refuseBinary(text[:input.BufferBytes]) {
		p.abandon(p.line, 1, "too-large", "%v; write one row a line", input.ErrTooLong)
	}
}

func (p *parser) refuseBinary(text []byte) bool {
	for at, c := range text {
		if c < '\t' || '\r' < c && c < '\x1a' {
			p.abandon(p.line, at+1, "bad-encoding",
				"this is not a text file (it has the byte %#02x); save the matrix as uncompressed CSV or text, in UTF-8, or UTF-16 with a byte-order mark", c)
			return true
		}
	}
	return false
}

// splitCurrent cuts text into p.current, and reports whether it could.
func (p *parser) splitCurrent(text []byte) bool {
	split := func() {
		sep := p.separator
		if sep == undecided {
			sep = guessSeparator(text)
		}
		p.current.split(text, sep)
	}
	split()
	if p.refuseBinary(text[p.current.comment:]) {
		return false
	}
	if !p.current.isPlain() {
		if p.refuseBinary(text) {
			return false
		}
		text = plainSpaces(text)
		split()
	}
	if p.current.cells > input.MaxRanks+1 {
		p.refuseRanks(p.line)
	}
	return !p.abandoned
}

func (p *parser) refuseRanks(line int) {
	p.abandon(line, 1, "too-large", "a matrix has at most %d rows and columns; use fewer ranks", input.MaxRanks)
}

var separatorLine = regexp.MustCompile(`(?i)^"?sep=([,;|\t ])"?[,;\s]*$`)

func (p *parser) parseLine(text []byte) {
	if len(p.rows) == 0 {
		if declared := separatorLine.FindSubmatch(text); declared != nil {
			p.separator = separator(declared[1][0])
			return
		}
	}
	// Most rows of a large matrix are the same zeros, so one split serves them all.
	if repeated := len(p.rows) > 1 && bytes.Equal(text, p.current.text); !repeated {
		p.saved = append(p.saved[:0], text...)
		if !p.splitCurrent(p.saved) {
			return
		}
	}
	if len(p.rows) > input.MaxRanks {
		p.refuseRanks(p.line)
		return
	}
	line := &p.current
	switch {
	case line.cells == 0:
		if line.comment == len(line.text) && (line.padding > 0 || bytes.IndexByte(text, '\t') >= 0) {
			p.sheet.emptyRows++
		}
	case len(p.rows) == 0 && len(p.headings) < maxHeadings && !line.looksLikeRow():
		p.addHeading()
	case len(p.rows) > 0 && line.cells != p.rows[0].cells && line.sizeLikeCells() == 0 && !line.hasOtherSeparator():
		p.fail(p.line, line.column(line.runs[0].offset), "bad-size",
			"%.32q is not a row of sizes; remove the line, or put # before it", bytes.TrimSpace(line.text))
	default:
		p.addRow()
	}
}

func (p *parser) addHeading() {
	fields := p.current.fields(p.line)
	// Only the last heading, which may be the labels, is worth its full length.
	if n := len(p.headings); n > 0 && len(p.headings[n-1]) > input.MaxRanks/maxHeadings {
		p.headings[n-1] = slices.Clone(p.headings[n-1][:1])
	}
	for i, f := range fields {
		if len(f.text) > maxLabelBytes {
			fields[i].text = string([]byte(f.text[:maxLabelBytes]))
		}
	}
	p.headings = append(p.headings, fields)
}

func (p *parser) addRow() {
	line := &p.current
	if p.onRow != nil {
		p.onRow()
	}
	if len(p.rows) == 0 {
		p.separator = line.separator
		p.firstRowCounts = line.countingFields(p.line)
	}
	p.sheet.recordRow(line, len(p.rows) == 0)
	first := line.runs[0]
	r := row{line: p.line, cells: line.cells, padded: line.padding > 0, first: field{"", p.line, line.column(first.offset)}}
	dst := 0
	for i, cells := range line.runs {
		if i == 0 && line.cells > 1 && couldBeLabel(cells.text) {
			r.first.text, r.firstBytes = string(cells.text), -1
			cells.offset, cells.count, dst = cells.offset+cells.stride, cells.count-1, 1
		}
		size, miscut := p.parseRun(cells)
		r.miscut = r.miscut || miscut
		if dst == 0 {
			r.firstBytes = size
		}
		if size > 0 {
			p.addFlows(dst, cells.count, size)
		}
		dst += cells.count
	}
	p.rows = append(p.rows, r)
}

func (p *parser) addFlows(dst, count int, size int64) {
	p.cells += count
	if p.cells > input.MaxFlows {
		p.abandon(p.line, 1, "too-large", "a matrix file has at most %d cells that are not 0; split the pattern", input.MaxFlows)
		return
	}
	if p.onRow != nil {
		return
	}
	p.reserve()
	for i := range count {
		p.flows = append(p.flows, Flow{Src: len(p.rows), Dst: dst + i, Bytes: size})
	}
}

// reserve takes the rows to come to be like those so far, with a margin. Growing
// a large list bit by bit would leave several times its size as garbage.
func (p *parser) reserve() {
	const large = 1 << 16
	if p.cells <= cap(p.flows) || p.cells < large {
		return
	}
	columns := int64(p.current.cells)
	expected := int64(p.cells) * columns / int64(max(len(p.rows), 1))
	room := min(max(expected+expected/8, 2*int64(p.cells)), columns*columns, input.MaxFlows)
	if room > int64(p.cells) {
		// Unlike slices.Grow, make does not touch the room that is not used.
		p.flows = append(make([]Flow, 0, room), p.flows...)
	}
}
