package trace

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	readBytes    = 64 << 10
	maxLineBytes = 16 << 20
)

// lines yields the lines of a file as UTF-8.
type lines struct {
	scanner *bufio.Scanner
	text    []byte // valid until the next line
	number  int
	err     error
}

func newLines(source io.Reader) (*lines, error) {
	buffered := bufio.NewReaderSize(source, readBytes)
	if start, _ := buffered.Peek(2); string(start) == "\x1f\x8b" {
		unpacked, err := gzip.NewReader(buffered)
		if err != nil {
			return nil, fmt.Errorf("cannot unpack the trace: %w", err)
		}
		buffered = bufio.NewReaderSize(unpacked, readBytes)
	}
	// A trace starts in ASCII, whose zero half gives away UTF-16 with no byte order mark.
	var unmarked transform.Transformer = transform.Nop
	switch start, err := buffered.Peek(2); {
	case err != nil && !errors.Is(err, io.EOF):
		return nil, err
	case len(start) == 2 && start[0] != 0 && start[1] == 0:
		unmarked = unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewDecoder()
	case len(start) == 2 && start[0] == 0 && start[1] != 0:
		unmarked = unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM).NewDecoder()
	}
	scanner := bufio.NewScanner(transform.NewReader(buffered, unicode.BOMOverride(unmarked)))
	scanner.Buffer(make([]byte, readBytes), maxLineBytes)
	scanner.Split(splitLines)
	return &lines{scanner: scanner}, nil
}

func splitLines(data []byte, atEOF bool) (advance int, line []byte, err error) {
	end := bytes.IndexAny(data, "\r\n")
	switch {
	case end < 0 && atEOF && len(data) > 0:
		return len(data), data, nil
	case end < 0, !atEOF && len(data)-end < len("\r\r\n"):
		return 0, nil, nil
	}
	// Python's csv module writes the second on Windows.
	for _, ending := range [...]string{"\r\n", "\r\r\n"} {
		if bytes.HasPrefix(data[end:], []byte(ending)) {
			return end + len(ending), data[:end], nil
		}
	}
	return end + 1, data[:end], nil
}

func (l *lines) next() bool {
	if l.err != nil {
		return false
	}
	more := l.scanner.Scan()
	l.text = l.scanner.Bytes()
	l.number++
	switch err := l.scanner.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		l.err = &lineError{l.number, fmt.Errorf("the line is longer than %d MiB; write one request a line", maxLineBytes>>20)}
	case err != nil:
		l.err = fmt.Errorf("cannot read the trace to its end: %w", err)
	case bytes.IndexByte(l.text, 0) >= 0:
		l.err = &lineError{l.number, errors.New("this is not a text file (it has a NUL byte); unpack it, or save it as CSV or JSON Lines")}
	}
	return more && l.err == nil
}

// nextContent skips blank lines and comments.
func (l *lines) nextContent() bool {
	for l.next() {
		if line := l.content(); len(line) > 0 && !isComment(line) {
			return true
		}
	}
	return false
}

// content is the line without its padding, or the byte order mark of a file joined on.
func (l *lines) content() []byte {
	return bytes.TrimSpace(bytes.TrimPrefix(l.text, []byte("\ufeff")))
}

// isComment wants a blank after the "#": a spreadsheet's "#N/A" is a broken row.
func isComment(line []byte) bool {
	return string(line) == "#" || bytes.HasPrefix(line, []byte("# ")) || bytes.HasPrefix(line, []byte("// "))
}
