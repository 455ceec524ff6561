package report

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"slices"
)

// WriteJSON writes the report as one JSON document, with a line for each
// pattern, rank and iteration. It writes nothing if a figure is not finite.
func (r *Report) WriteJSON(w io.Writer) error {
	var document bytes.Buffer
	if err := r.StreamJSON(&document, nil); err != nil {
		return err
	}
	if _, err := document.WriteTo(w); err != nil {
		return fmt.Errorf("writing the report: %w", err)
	}
	return nil
}

// A Timeline gives a report's IterationsResults and Metadata.Iterations, an
// entry at a time. They repeat its patterns' figures, and are most of its size.
type Timeline interface {
	Results(iteration int) []KVBenchResult
	Times(iteration int) KVBenchIteration
}

type ownTimeline struct{ *Report }

func (t ownTimeline) Results(n int) []KVBenchResult { return t.IterationsResults[n] }
func (t ownTimeline) Times(n int) KVBenchIteration  { return t.Metadata.Iterations[n] }

// emptyTimeline keeps only when each iteration started.
type emptyTimeline struct{ *Report }

func (emptyTimeline) Results(int) []KVBenchResult { return []KVBenchResult{} }

func (t emptyTimeline) Times(n int) KVBenchIteration {
	return KVBenchIteration{Start: t.Metadata.Iterations[n].Start, PatternStarts: []*float64{}, PatternEnds: []*float64{}}
}

// StreamJSON writes what WriteJSON does without holding it in memory, so an error
// leaves part of a document. A timeline that is not nil replaces each entry of
// the report's own, which may then be empty.
func (r *Report) StreamJSON(w io.Writer, timeline Timeline) error {
	if r.SamplesOmitted {
		timeline = emptyTimeline{r}
	} else if timeline == nil {
		timeline = ownTimeline{r}
	}
	var rest bytes.Buffer
	if err := newEncoder(&rest).Encode(r.withoutLongLists()); err != nil {
		return fmt.Errorf("encoding the report: %w", err)
	}
	out := newOutliner(w)
	return out.write(rest.Bytes(), []longList{
		{"patterns", 1, len(r.Patterns), func(separator string) {
			writeItems(out, len(r.Patterns), separator, func(i int) *Pattern { return r.Patterns[i].normalized(r.SamplesOmitted) })
		}},
		{"iterations_results", 1, len(r.IterationsResults), func(separator string) {
			for n := range r.IterationsResults {
				if n > 0 {
					out.text(separator)
				}
				results := timeline.Results(n)
				out.text("[")
				writeItems(out, len(results), ",", func(i int) *KVBenchResult { return &results[i] })
				out.text("]")
			}
		}},
		{"iters", 2, len(r.Metadata.Iterations), func(separator string) {
			for n := range r.Metadata.Iterations {
				if n > 0 {
					out.text(separator)
				}
				writeItems(out, 1, "", func(int) KVBenchIteration { return timeline.Times(n) })
			}
		}},
	})
}

// withoutLongLists returns a copy that has a version, and no nil list: a script
// can loop over [] but not over null.
func (r *Report) withoutLongLists() *Report {
	c := *r
	c.SchemaVersion = cmp.Or(c.SchemaVersion, SchemaVersion)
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
	c.Patterns, c.IterationsResults, c.Metadata.Iterations = []Pattern{}, [][]KVBenchResult{}, []KVBenchIteration{}
	return &c
}

// normalized returns a copy with no nil list.
func (p *Pattern) normalized(omitSamples bool) *Pattern {
	c := *p
	c.Flows, c.StorageRead, c.StorageWrite = orEmpty(c.Flows), c.StorageRead.normalized(), c.StorageWrite.normalized()
	if !omitSamples {
		return &c
	}
	if c.WithoutBackground != nil {
		c.WithoutBackground = new(*c.WithoutBackground)
	}
	for _, field := range c.stats() {
		if *field != nil {
			*field = new(**field)
			(*field).Samples = []float64{}
		}
	}
	return &c
}

// stats lists the fields that can hold a Stat.
func (p *Pattern) stats() []**Stat {
	fields := []**Stat{
		&p.LatencyMs, &p.IsolatedLatencyMs, &p.StartSkewMs, &p.IsolatedStartSkewMs, &p.ReleaseLagMs, &p.PostMs, &p.QueueMs, &p.EndToEndMs, &p.OverlappedPatterns,
	}
	if w := p.WithoutBackground; w != nil {
		fields = append(fields, &w.LatencyMs, &w.QueueMs, &w.EndToEndMs)
	}
	for _, s := range p.Storage() {
		fields = append(fields, &s.LatencyMs, &s.IsolatedLatencyMs, &s.OverlappedPatterns)
	}
	return fields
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
