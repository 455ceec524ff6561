package matrix

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	readBytes    = 64 << 10
	maxLineBytes = 16 << 20
	maxProblems  = 50
)

// Parse reads a text matrix: a row a line, with sizes as ParseSize takes them
// between spaces or tabs. Blank lines and comments from "#" are skipped. The
// text is UTF-8, or UTF-16 with a byte order mark.
//
// If the text is not a square matrix the error is a *ParseError with all that is
// wrong; any other error is r's. The problems returned beside a matrix are warnings.
func Parse(r io.Reader) (Matrix, []Problem, error) {
	text, err := decoded(r)
	if err != nil {
		return Matrix{}, nil, err
	}
	lines := bufio.NewScanner(text)
	lines.Buffer(make([]byte, readBytes), maxLineBytes)
	var p parser
	for !p.abandoned && lines.Scan() {
		p.parseLine(lines.Bytes())
	}
	if err := lines.Err(); errors.Is(err, bufio.ErrTooLong) {
		p.abandon(p.line+1, 1, "too-large", "the line is longer than %s; write one row a line", FormatSize(maxLineBytes))
	} else if err != nil {
		return Matrix{}, nil, err
	}
	return p.finish()
}

// decoded returns r as UTF-8 with no byte order mark.
func decoded(r io.Reader) (io.Reader, error) {
	buffered := bufio.NewReader(r)
	first, err := buffered.Peek(1)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if len(first) == 0 || first[0] < utf8.RuneSelf {
		return buffered, nil // spare plain text the decoder's copy
	}
	return transform.NewReader(buffered, unicode.BOMOverride(transform.Nop)), nil
}

// parser builds a matrix from lines, and goes on past those that are wrong.
type parser struct {
	line  int
	rows  []row
	flows []Flow

	problems, warnings []Problem
	// abandoned is set when the rest of the text could only add noise.
	abandoned bool

	// The non-zero cells of a matrix are often all alike.
	lastCell  string
	lastBytes int64
}

type row struct{ line, cells int }

func (p *parser) fail(line, column int, code, format string, args ...any) {
	if p.abandoned {
		return
	}
	problem := Problem{line, column, code, fmt.Sprintf(format, args...)}
	if len(p.problems) == maxProblems {
		problem.Code = "too-many-errors"
		problem.Message = fmt.Sprintf("stopped after %d errors in this file; fix those first", maxProblems)
		p.abandoned = true
	}
	p.problems = append(p.problems, problem)
}

func (p *parser) abandon(line, column int, code, format string, args ...any) {
	p.fail(line, column, code, format, args...)
	p.abandoned = true
}

func (p *parser) parseLine(text []byte) {
	p.line++
	if at := bytes.IndexByte(text, 0); at >= 0 {
		p.abandon(p.line, at+1, "bad-encoding", "this is not a text file (it has a NUL byte); save the matrix as UTF-8 text")
		return
	}
	text = bytes.TrimRight(text, "\r")
	if at := bytes.IndexByte(text, '\r'); at >= 0 {
		p.abandon(p.line, at+1, "bad-encoding", "a line ends in a bare carriage return; save the file with LF or CRLF line ends")
		return
	}
	text, _, _ = bytes.Cut(text, []byte("#"))
	if cells := p.parseCells(text); cells > 0 {
		p.rows = append(p.rows, row{p.line, cells})
		if max(cells, len(p.rows)) > maxRanks {
			p.abandon(p.line, 1, "too-large", "a matrix has at most %d rows and columns", maxRanks)
		}
	}
}

// parseCells records the flows of one row and returns its number of cells.
func (p *parser) parseCells(text []byte) (cells int) {
	for at := 0; at < len(text) && !p.abandoned && cells <= maxRanks; {
		if isBlank(text[at]) {
			at++
			continue
		}
		if zeros := leadingZeroCells(text[at:]); zeros > 0 {
			cells += zeros
			at += 2 * zeros
			continue
		}
		start := at
		for at < len(text) && !isBlank(text[at]) {
			at++
		}
		if size := p.parseCell(text[start:at], start+1); size > 0 {
			p.flows = append(p.flows, Flow{Src: len(p.rows), Dst: cells, Bytes: size})
		}
		cells++
	}
	return cells
}

func isBlank(c byte) bool { return c == ' ' || c == '\t' }

// leadingZeroCells counts the cells at the start of text that are a "0" and one
// blank. Nearly all of a large matrix is such runs, so it takes a word at a time.
func leadingZeroCells(text []byte) int {
	const (
		spaced = 0x2030_2030_2030_2030 // "0 0 0 0 "
		tabbed = 0x0930_0930_0930_0930
	)
	rest := text
	for len(rest) >= 8 {
		if word := binary.LittleEndian.Uint64(rest); word != spaced && word != tabbed {
			break
		}
		rest = rest[8:]
	}
	for len(rest) >= 2 && rest[0] == '0' && isBlank(rest[1]) {
		rest = rest[2:]
	}
	return (len(text) - len(rest)) / 2
}

// parseCell returns a cell's bytes, or 0 once it has recorded why there are none.
func (p *parser) parseCell(cell []byte, column int) int64 {
	if len(cell) == 1 && cell[0] == '0' {
		return 0
	}
	if string(cell) == p.lastCell {
		return p.lastBytes
	}
	text := string(cell)
	if at := bytes.IndexAny(cell, ",;"); at >= 0 {
		p.abandon(p.line, column+at, "bad-separator",
			"%.32q has a %q; put spaces or tabs between cells, and write numbers like 1500 or 1.5K", text, text[at:at+1])
		return 0
	}
	size, err := ParseSize(text)
	if err != nil {
		p.fail(p.line, column, "bad-size", "%v", err)
		return 0
	}
	if len(p.warnings) == 0 && isFractional(text) {
		p.warnings = append(p.warnings, Problem{p.line, column, "fractional-size",
			fmt.Sprintf("%q has no unit, so it is cut to %s; add a unit, or write whole bytes", text, FormatSize(size))})
	}
	p.lastCell, p.lastBytes = text, size
	return size
}

// isFractional reports whether text is a bare number that is not whole: perhaps
// a forgotten unit, or 1.024 written for 1024.
func isFractional(text string) bool {
	if !isDigit(text[len(text)-1]) {
		return false
	}
	value, err := strconv.ParseFloat(text, 64)
	return err == nil && value != math.Trunc(value)
}

func (p *parser) checkSquare() {
	if len(p.rows) == 0 {
		p.fail(1, 1, "empty-file", "the file has no rows; write a row of sizes for each rank, with 0 for no traffic")
		return
	}
	// Blame the rows that are odd, even if the first is one of them.
	model := p.rows[max(0, slices.IndexFunc(p.rows, func(r row) bool { return r.cells == len(p.rows) }))]
	ragged := false
	for _, r := range p.rows {
		if r.cells != model.cells {
			ragged = true
			p.fail(r.line, 1, "ragged-matrix", "this row has a length of %d, but the one on line %d has %d; give each row a cell for every rank",
				r.cells, model.line, model.cells)
		}
	}
	if !ragged && model.cells != len(p.rows) {
		p.fail(model.line, 1, "non-square-matrix", "the matrix is %d × %d (rows × columns); give it a row and a column for every rank",
			len(p.rows), model.cells)
	}
}

func (p *parser) finish() (Matrix, []Problem, error) {
	p.checkSquare()
	m, err := fromSorted(len(p.rows), p.flows)
	if err != nil {
		p.fail(1, 1, "too-large", "%v", err)
	}
	if len(p.problems) > 0 {
		slices.SortStableFunc(p.problems, func(a, b Problem) int { return cmp.Compare(a.Line, b.Line) })
		return Matrix{}, nil, &ParseError{p.problems}
	}
	return m, p.warnings, nil
}
