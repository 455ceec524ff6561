package report

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"runtime"
	"slices"
	"sync"
)

// WriteJSON writes the report as one JSON document, with a line for each
// pattern, rank and iteration. It writes nothing if a figure is not finite.
func (r *Report) WriteJSON(w io.Writer) error {
	// The patterns are nearly all of a large report, so they are encoded separately.
	rest := r.normalized()
	patterns, err := encodePatterns(rest.Patterns)
	rest.Patterns = []Pattern{}
	var compact bytes.Buffer
	if err := cmp.Or(err, newEncoder(&compact).Encode(rest)); err != nil {
		return fmt.Errorf("encoding the report: %w", err)
	}
	if err := writeOutlined(w, compact.Bytes(), patterns); err != nil {
		return fmt.Errorf("writing the report: %w", err)
	}
	return nil
}

func newEncoder(w io.Writer) *json.Encoder {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder
}

// encodePatterns returns the compact JSON of each pattern, using all cores.
func encodePatterns(patterns []Pattern) ([][]byte, error) {
	encoded, errs := make([][]byte, len(patterns)), make([]error, min(runtime.GOMAXPROCS(0), len(patterns)))
	var workers sync.WaitGroup
	for worker := range errs {
		workers.Go(func() {
			var line bytes.Buffer
			encoder := newEncoder(&line)
			for i := worker; i < len(patterns) && errs[worker] == nil; i += len(errs) {
				line.Reset()
				errs[worker] = encoder.Encode(&patterns[i])
				encoded[i] = bytes.Clone(bytes.TrimSpace(line.Bytes()))
			}
		})
	}
	workers.Wait()
	return encoded, cmp.Or(errs...)
}

// normalized returns a copy that has a version, and no nil list: a script can
// loop over [] but not over null.
func (r *Report) normalized() *Report {
	c := *r
	c.SchemaVersion = cmp.Or(c.SchemaVersion, SchemaVersion)
	c.Patterns = orEmpty(slices.Clone(c.Patterns))
	for i := range c.Patterns {
		p := &c.Patterns[i]
		p.Flows, p.StorageRead, p.StorageWrite = orEmpty(p.Flows), p.StorageRead.normalized(), p.StorageWrite.normalized()
	}
	c.Background = slices.Clone(c.Background)
	for i := range c.Background {
		b := &c.Background[i]
		b.Senders, b.Paths = orEmpty(b.Senders), orEmpty(b.Paths)
	}
	if c.Duration != nil {
		d := *c.Duration
		d.Worst, d.Stalls, d.Series = orEmpty(d.Worst), orEmpty(d.Stalls), orEmpty(d.Series)
		c.Duration = &d
	}
	if c.Scan != nil {
		s := *c.Scan
		s.Scopes, s.Failures, s.BadHosts = orEmpty(s.Scopes), orEmpty(s.Failures), orEmpty(s.BadHosts)
		c.Scan, c.Suspects = &s, orEmpty(c.Suspects)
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
// The patterns go into the document's empty list of them.
func writeOutlined(w io.Writer, compact []byte, patterns [][]byte) error {
	const outlinedDepth = 2
	const lineBreak = "\n    "
	out := bufio.NewWriterSize(w, 1<<18)
	written, depth := 0, 0
	// A bufio.Writer keeps its first error for Flush.
	insert := func(at int, text string) {
		_, _ = out.Write(compact[written:at])
		_, _ = out.WriteString(text)
		written = at
	}
	breakLine := func(at int) { insert(at, lineBreak[:1+2*depth]) }
	insertPatterns := func(at int) {
		separator := lineBreak
		for _, pattern := range patterns {
			insert(at, separator)
			_, _ = out.Write(pattern)
			separator = "," + lineBreak
		}
		breakLine(at)
	}

	for i := 0; i < len(compact); i++ {
		switch compact[i] {
		case '"':
			i = closingQuote(compact, i)
		case '{', '[':
			if next := compact[i+1]; next == '}' || next == ']' {
				i++
				if depth == 1 && len(patterns) > 0 && bytes.HasSuffix(compact[:i], []byte(`"patterns":[`)) {
					insertPatterns(i)
				}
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
