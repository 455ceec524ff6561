package report

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"slices"
)

// WriteJSON writes the report as one JSON document, with a line for each
// pattern, rank and iteration. It writes nothing if a figure is not finite.
func (r *Report) WriteJSON(w io.Writer) error {
	var compact bytes.Buffer
	encoder := json.NewEncoder(&compact)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(r.normalized()); err != nil {
		return fmt.Errorf("encoding the report: %w", err)
	}
	if err := writeOutlined(w, compact.Bytes()); err != nil {
		return fmt.Errorf("writing the report: %w", err)
	}
	return nil
}

// normalized returns a copy that has a version, and no nil list: a script can
// loop over [] but not over null.
func (r *Report) normalized() *Report {
	c := *r
	if c.SchemaVersion == 0 {
		c.SchemaVersion = SchemaVersion
	}
	c.Patterns = orEmpty(slices.Clone(c.Patterns))
	for i := range c.Patterns {
		p := &c.Patterns[i]
		p.Flows, p.StorageRead, p.StorageWrite = orEmpty(p.Flows), p.StorageRead.normalized(), p.StorageWrite.normalized()
	}
	c.Verification.Mismatches = orEmpty(c.Verification.Mismatches)
	c.Warmup.FirstContacts = orEmpty(c.Warmup.FirstContacts)
	c.Ranks = orEmpty(c.Ranks)
	c.Environment.Variables = orEmpty(c.Environment.Variables)
	c.Warnings = orEmpty(c.Warnings)
	c.IterationsResults = orEmpty(c.IterationsResults)
	c.Metadata.Iterations = orEmpty(c.Metadata.Iterations)
	return &c
}

func (s *Storage) normalized() *Storage {
	if s == nil {
		return nil
	}
	c := *s
	c.Ranks = orEmpty(c.Ranks)
	return &c
}

func orEmpty[T any](list []T) []T {
	if list == nil {
		return []T{}
	}
	return list
}

// writeOutlined indents only the outer two levels of compact JSON. Indenting
// all of it would give every sample a line, and double the size of the file.
func writeOutlined(w io.Writer, compact []byte) error {
	const outlinedDepth = 2
	const lineBreak = "\n    "
	out := bufio.NewWriter(w)
	written, depth := 0, 0
	// A bufio.Writer keeps its first error for Flush.
	insert := func(at int, text string) {
		_, _ = out.Write(compact[written:at])
		_, _ = out.WriteString(text)
		written = at
	}
	breakLine := func(at int) { insert(at, lineBreak[:1+2*depth]) }

	for i := 0; i < len(compact); i++ {
		switch compact[i] {
		case '"':
			i = closingQuote(compact, i)
		case '{', '[':
			if next := compact[i+1]; next == '}' || next == ']' {
				i++
				continue
			}
			depth++
			if depth <= outlinedDepth {
				breakLine(i + 1)
			}
		case '}', ']':
			depth--
			if depth < outlinedDepth {
				breakLine(i)
			}
		case ',':
			if depth <= outlinedDepth {
				breakLine(i + 1)
			}
		case ':':
			if depth <= outlinedDepth {
				insert(i+1, " ")
			}
		}
	}
	insert(len(compact), "")
	return out.Flush()
}

func closingQuote(document []byte, opening int) int {
	i := opening + 1
	for document[i] != '"' {
		if document[i] == '\\' {
			i++
		}
		i++
	}
	return i
}
