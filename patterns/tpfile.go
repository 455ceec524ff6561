package patterns

import (
	"bytes"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/ctperf/ctperf/matrix"
)

const (
	noSection      = ""
	rdmaSection    = "rdma"
	refusedSection = "refused"
)

var (
	// A spreadsheet may quote a header, and pads it with separators.
	sectionStart  = regexp.MustCompile(`^[\s"]*\[\s*[A-Za-z]`)
	sectionHeader = regexp.MustCompile(`^[\s"]*\[\s*(\w+)\s*\][\s",;]*(#.*)?$`)
)

// sections reads a tp file. As an io.Reader it gives the matrix, with every other
// line blank so that line numbers hold; on the way it stores the storage rows.
type sections struct {
	file    *trafficFile
	lines   *textLines
	unread  bytes.Buffer
	current string
	// headers holds the line of each section so far.
	headers map[string]int
	// preambleAt is the first content before any header, and preambleRowAt the
	// first that is a row of sizes.
	preambleAt, preambleRowAt Position
	hasMatrix                 bool
}

func newSections(file *trafficFile, r io.Reader) *sections {
	return &sections{file: file, lines: newTextLines(file.path, r, &file.findings), headers: map[string]int{}}
}

func (f *trafficFile) readSections(r io.Reader) {
	s := newSections(f, r)
	m, warnings, err := matrix.Parse(s)
	// The matrix may have been given up early, and the other sections still count.
	for s.lines.next() {
		s.isMatrixLine()
	}
	const advice = "this line comes before any section; put [rdma] above it, or start it with # if it is a comment"
	switch {
	case s.lines.broken:
	case s.current != noSection && s.preambleRowAt != Position{}:
		f.errorf(s.preambleRowAt, "bad-section", advice)
	case s.current == noSection || s.hasMatrix:
		f.matrix = m
		f.addOutcome(0, warnings, err)
	case s.preambleAt != Position{}:
		f.errorf(s.preambleAt, "bad-section", advice)
	case f.errors == 0 && !f.hasStorageRow():
		f.errorf(startOf(f.path), "empty-file", "every section is empty; write a matrix under [rdma], or a row of sizes under [read] or [write]")
	}
}

func (s *sections) Read(into []byte) (int, error) {
	for s.unread.Len() < len(into) && s.lines.next() {
		if s.isMatrixLine() {
			s.unread.Write(s.lines.Text)
		}
		s.unread.WriteByte('\n')
	}
	return s.unread.Read(into)
}

// isMatrixLine deals with the current line, unless it is for the matrix's parser.
func (s *sections) isMatrixLine() bool {
	line := s.lines.Text
	switch {
	case !isContent(bytes.TrimLeft(line, ",; \t")):
		// A row of empty cells may be a rank, and only the parser can tell.
		return s.current == noSection || s.current == rdmaSection
	case bytes.IndexByte(line, '[') >= 0 && sectionStart.Match(line):
		s.enterSection()
		return false
	case s.current == noSection:
		s.recordPreamble()
		return true
	case s.current == rdmaSection:
		s.hasMatrix = true
		return true
	case s.current != refusedSection:
		s.readStorageRow()
	}
	return false
}

func (s *sections) recordPreamble() {
	if s.preambleAt == (Position{}) {
		s.preambleAt = s.lines.at(0)
	}
	if s.preambleRowAt == (Position{}) {
		if _, _, err := matrix.ParseRow(string(s.lines.Text)); err == nil {
			s.preambleRowAt = s.lines.at(0)
		}
	}
}

func (s *sections) enterSection() {
	at := s.lines.at(bytes.IndexByte(s.lines.Text, '['))
	s.current = refusedSection
	match := sectionHeader.FindSubmatch(s.lines.Text)
	if match == nil {
		s.file.errorf(at, "bad-section", "%.64q is not a section header; write [rdma], [read] or [write] on a line of its own", s.lines.Text)
		return
	}
	switch name := strings.ToLower(string(match[1])); {
	case name != rdmaSection && !slices.Contains(storageKeys, name):
		s.file.errorf(at, "bad-section", "unknown section %.64q; use [rdma], [read] or [write]", match[1])
	case s.headers[name] > 0:
		s.file.errorf(at, "bad-section", "[%s] already starts on line %d; keep one, as a file holds one pattern", name, s.headers[name])
	default:
		s.current, s.headers[name] = name, at.Line
	}
}

func (s *sections) readStorageRow() {
	direction, at := slices.Index(storageKeys, s.current), s.lines.at(0)
	if first := s.file.storageOrigins[direction].at; first != (Position{}) {
		s.file.errorf(at, "bad-section", "[%s] already has its row on line %d; write the sizes of all ranks on one line", s.current, first.Line)
		s.current = refusedSection
		return
	}
	sizes, warnings, err := matrix.ParseRow(string(s.lines.Text))
	s.file.storage[direction], s.file.storageOrigins[direction] = sparseOf(sizes), storageOrigin{at, len(sizes)}
	s.file.addOutcome(at.Line-1, warnings, err)
}
