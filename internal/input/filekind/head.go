package filekind

import (
	"bytes"
	"compress/gzip"
	"io"
	"os"

	"github.com/ctperf/ctperf/internal/input"
)

// A Head is the start of a file. As a writer it keeps only that much.
type Head []byte

func (h *Head) Write(p []byte) (int, error) {
	*h = append(*h, p[:min(len(p), input.BufferBytes-len(*h))]...)
	return len(p), nil
}

// IsWhole reports whether the file has no more.
func (h Head) IsWhole() bool { return len(h) < input.BufferBytes }

// Content returns the lines that are neither blank nor comments. What is not
// text is for the file's reader to report.
func (h Head) Content() (content []string) {
	for lines := input.NewLines(bytes.NewReader(h), nil); lines.Next(); {
		if line := bytes.TrimSpace(lines.Text); len(line) > 0 && line[0] != '#' {
			content = append(content, string(line))
		}
	}
	return content
}

// unpacked looks into a gzipped file, as traces often are.
func (h Head) unpacked() Head {
	packed, err := gzip.NewReader(bytes.NewReader(h))
	if err != nil {
		return h
	}
	text, _ := io.ReadAll(io.LimitReader(packed, input.BufferBytes)) // a head may end anywhere
	return text
}

// headOf is empty for what cannot be read, and for a pipe, which cannot be read twice.
func headOf(path string) Head {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer func() { _ = file.Close() }()
	head, _ := io.ReadAll(io.LimitReader(file, input.BufferBytes)) // the file's reader reports a fault
	return head
}
