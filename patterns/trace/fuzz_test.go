package trace

import (
	"bytes"
	"slices"
	"testing"
	"time"

	"github.com/ctperf/ctperf/internal/testenv/corpus"
	"github.com/ctperf/ctperf/internal/text"
)

func FuzzRead(f *testing.F) {
	var samples [][]byte
	for _, sample := range []string{
		azureSample, burstSample, jsonSample, vidurSample, bailianSample, sessionSample, dynamoSample, packed(burstSample),
		semiHeader + "0,5;\"1\";2\n0;0;0\n", routedRow(1, 2, 2) + routedRow(2, 1, 2), `{"at":1,"a":{"n":5},"hash_ids":[1,"b"]}`,
	} {
		samples = append(samples, []byte(sample))
	}
	corpus.Seed(f, samples...)
	f.Fuzz(func(t *testing.T, content []byte) {
		for _, options := range []Options{
			{},
			{Prefixes: true, Count: 7, Repeat: true},
			{Prefixes: true, HashTokens: 4, InputColumn: "a.n", TimeColumn: "at", TimeUnit: time.Microsecond},
		} {
			got, notes, err := read(bytes.NewReader(content), options)
			if err != nil {
				notes = []string{err.Error()}
			} else {
				expectPossible(t, got, options)
			}
			if slices.ContainsFunc(notes, func(note string) bool { return text.Printable(note) != note }) {
				t.Errorf("%q is not printable", notes)
			}
		}
	})
}

func expectPossible(t *testing.T, got Trace, options Options) {
	n := len(got.Requests)
	if n == 0 || got.Requests[0].Arrival != 0 || options.Count > 0 && n != options.Count {
		t.Fatalf("%v does not start at 0, or has the wrong length", got.Requests)
	}
	if got.Served != nil && len(got.Served) != n || options.Prefixes && len(got.Prefixes) != n || !options.Prefixes && got.Prefixes != nil {
		t.Fatalf("the lists of %v differ in length", got)
	}
	for i, r := range got.Requests {
		if r.InputTokens < 1 || r.OutputTokens < 0 || r.Line < 1 || r.Arrival < got.Requests[max(i-1, 0)].Arrival {
			t.Fatalf("request %d of %v is impossible", i, got.Requests)
		}
	}
	for _, s := range got.Served {
		if min(s.Prefill.Index, s.Prefill.DPRank, s.Decode.Index, s.Decode.DPRank) < -1 || s.PrefillTime < 0 {
			t.Fatalf("%v is impossible", s)
		}
	}
	// Equal hashes must end alike, and follow equal hashes.
	type origin struct {
		before uint64
		end    int
	}
	origins := make(map[uint64]origin)
	for i, prefix := range got.Prefixes {
		var last Block
		for _, block := range prefix {
			known, seen := origins[block.Hash]
			r, from := got.Requests[i], origin{last.Hash, block.End}
			if block.End <= last.End || block.End > r.InputTokens+r.OutputTokens || seen && known != from {
				t.Fatalf("%v of %v is impossible", prefix, r)
			}
			origins[block.Hash], last = from, block
		}
	}
}
