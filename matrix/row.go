package matrix

import (
	"bufio"
	"bytes"
	"io"
	"strings"
)

// ParseRow reads one line of sizes, spelt as a row of a matrix file. Its
// results are as those of Parse, with every problem at line 1.
func ParseRow(text string) ([]int64, []Problem, error) {
	var p parser
	p.parseLine([]byte(strings.NewReplacer(",", " ", ";", " ").Replace(text)))
	if len(p.problems) > 0 {
		return nil, nil, &ParseError{p.problems}
	}
	if len(p.rows) == 0 {
		return nil, nil, nil
	}
	sizes := make([]int64, p.rows[0].cells)
	for _, f := range p.flows {
		sizes[f.Dst] = f.Bytes
	}
	return sizes, p.warnings, nil
}

// Locate returns where the cell from rank src to rank dst stands in a matrix file.
func Locate(r io.Reader, src, dst int) (line, column int, ok bool) {
	text, err := decoded(r)
	if err != nil {
		return 0, 0, false
	}
	lines := bufio.NewScanner(text)
	lines.Buffer(nil, maxLineBytes)
	for line = 1; lines.Scan(); line++ {
		content, _, _ := bytes.Cut(lines.Bytes(), []byte("#"))
		cells := 0
		for at, c := range content {
			if !isBlank(c) && (at == 0 || isBlank(content[at-1])) {
				if src == 0 && cells == dst {
					return line, at + 1, true
				}
				cells++
			}
		}
		if cells > 0 {
			src--
		}
	}
	return 0, 0, false
}
