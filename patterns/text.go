package patterns

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/ctperf/ctperf/matrix"
)

const (
	readBytes    = 64 << 10
	maxLineBytes = 16 << 20
)

// asUTF8 drops a byte order mark, and decodes the UTF-16 that one announces.
func asUTF8(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}

// textLines reads the lines of a file. It stops at one that is not text or is
// too long, and records why.
type textLines struct {
	*findings
	path    string
	scanner *bufio.Scanner
	// text is the current line, valid until the next; number counts from 1.
	text   []byte
	number int
	// broken is set once the rest of the file cannot be read.
	broken bool
}

func newTextLines(path string, r io.Reader, found *findings) *textLines {
	scanner := bufio.NewScanner(asUTF8(r))
	scanner.Buffer(make([]byte, readBytes), maxLineBytes)
	scanner.Split(splitLines)
	return &textLines{findings: found, path: path, scanner: scanner}
}

// splitLines ends a line at LF, CRLF or a bare CR.
func splitLines(data []byte, atEOF bool) (advance int, line []byte, err error) {
	line, _, hasLF := bytes.Cut(data, []byte("\n"))
	if cr := bytes.IndexByte(line, '\r'); cr >= 0 && cr+1 < len(line) {
		return cr + 1, line[:cr], nil
	}
	if !hasLF && !atEOF {
		return 0, nil, nil
	}
	return bufio.ScanLines(data, atEOF)
}

func (l *textLines) next() bool {
	if l.broken || l.full() {
		return false
	}
	more := l.scanner.Scan()
	l.text = l.scanner.Bytes()
	l.number++
	switch err := l.scanner.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		l.abandon(0, "too-large", "the line is longer than %s; write one row, or one pattern, a line", matrix.FormatSize(maxLineBytes))
	case err != nil:
		l.abandon(0, fileErrorCode(err), "cannot read the file: %v", withoutPath(err))
	case bytes.IndexByte(l.text, 0) >= 0:
		l.abandon(bytes.IndexByte(l.text, 0), "bad-encoding", "this is not a text file (it has a NUL byte); unpack it, or save it as UTF-8 text")
	}
	return more && !l.broken
}

// at returns the position of a byte of the current line.
func (l *textLines) at(offset int) Position {
	return Position{l.path, l.number, 1 + utf8.RuneCount(l.text[:offset])}
}

func (l *textLines) abandon(offset int, code, format string, args ...any) {
	l.errorf(l.at(offset), code, format, args...)
	l.broken = true
}

// isContent reports whether a line is neither blank nor a comment.
func isContent(line []byte) bool {
	line = bytes.TrimSpace(line)
	return len(line) > 0 && line[0] != '#'
}
