package matrix_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/ctperf/ctperf/matrix"
)

func TestParseReadsFilesAsSaved(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("0 1M\r\n5 0\r\n")
	if err != nil {
		t.Fatal(err)
	}
	want := mustNew(t, 2, flow(0, 1, 1<<20), flow(1, 0, 5))
	for name, text := range map[string]string{
		"no final newline": "0 1M\n5 0",
		"CRLF":             "0 1M\r\n5 0\r\n",
		"aligned":          "  0 \t1M \n  5\t  0\t\n",
		"blank lines":      "\n0 1M\n  \n5 0\n\n",
		"comments":         "# a, b\n0 1M # prefill\n5 0\n",
		"byte order mark":  "\ufeff0 1M\n5 0\n",
		"UTF-16":           utf16,
		"numpy":            "0.000000000000000000e+00 1.048576000000000000e+06\n5.000000000000000000e+00 0.000000000000000000e+00\n",
	} {
		got, warnings, err := matrix.Parse(iotest.OneByteReader(strings.NewReader(text)))
		if err != nil || len(warnings) > 0 || !got.Equal(want) {
			t.Errorf("%s: got %v, %v, %v", name, got, warnings, err)
		}
	}
}

func places(problems []matrix.Problem) []string {
	var out []string
	for _, p := range problems {
		out = append(out, fmt.Sprintf("%d:%d %s", p.Line, p.Column, p.Code))
	}
	return out
}

func problemsOf(t *testing.T, text string) []string {
	t.Helper()
	_, _, err := matrix.Parse(strings.NewReader(text))
	bad, ok := errors.AsType[*matrix.ParseError](err)
	if !ok {
		t.Fatalf("%.40q: got error %v, want a ParseError", text, err)
	}
	return places(bad.Problems)
}

func TestParseReportsEveryProblem(t *testing.T) {
	for text, want := range map[string][]string{
		"":                            {"1:1 empty-file"},
		"# only\n\n":                  {"1:1 empty-file"},
		"0 1M\n0\n":                   {"2:1 ragged-matrix"},
		"0\n0 0 0\n0 0 0\n":           {"1:1 ragged-matrix"},
		"\n0 1 2\n0 0 0\n":            {"2:1 non-square-matrix"},
		"0 x 0\n0 0\n\n-1 0 nan\n":    {"1:3 bad-size", "2:1 ragged-matrix", "4:1 bad-size", "4:6 bad-size"},
		"0 1 M\n0 0 0\n0 0 0\n":       {"1:5 bad-size"},
		"0,1M\n0,0\n":                 {"1:2 bad-separator"},
		"0 1,5M\n0 0\n":               {"1:4 bad-separator"},
		"0 1\r0 0\r":                  {"1:4 bad-encoding"},
		"\x93NUMPY\x01\x00v\n":        {"1:8 bad-encoding"},
		"0 5e18\n5e18 0\n":            {"1:1 too-large"},
		strings.Repeat("0 ", 1<<20+1): {"1:1 too-large"},
		strings.Repeat("0", 17<<20):   {"1:1 too-large"},
	} {
		if diff := cmp.Diff(want, problemsOf(t, text)); diff != "" {
			t.Errorf("%.40q: %s", text, diff)
		}
	}
}

func TestParseStopsAfterManyProblems(t *testing.T) {
	got := problemsOf(t, strings.Repeat("x\n", 1000))
	if len(got) != 51 || got[50] != "51:1 too-many-errors" {
		t.Errorf("got %v", got)
	}
}

func TestParseWarnsOnceOfFractionalBytes(t *testing.T) {
	m, warnings, err := matrix.Parse(strings.NewReader("1.5K 1.024\n2.048 0\n"))
	if err != nil || m.Bytes() != 1536+1+2 || !cmp.Equal(places(warnings), []string{"1:6 fractional-size"}) {
		t.Errorf("got %v, %v, %v", m, warnings, err)
	}
}

func TestParsePassesOnAReadError(t *testing.T) {
	broken := io.MultiReader(strings.NewReader("0 1\n0 1"), iotest.ErrReader(io.ErrClosedPipe))
	if _, _, err := matrix.Parse(broken); !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("got %v", err)
	}
}

func textOf(tb testing.TB, m matrix.Matrix) string {
	tb.Helper()
	var text strings.Builder
	if err := m.Write(&text); err != nil {
		tb.Fatal(err)
	}
	return text.String()
}

func TestWrite(t *testing.T) {
	m := mustNew(t, 3, flow(0, 1, 1<<20), flow(0, 2, 1536), flow(2, 2, 1<<40))
	if got, want := textOf(t, m), "0 1M 1536\n0 0 0\n0 0 1024G\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

// Cells such as 10 and 1000 end like a run of zeros, at every alignment.
func TestWriteThenParse(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		ranks, density := 1+random.IntN(40), random.Float64()*random.Float64()
		var flows []matrix.Flow
		for i := range ranks * ranks {
			if random.Float64() < density {
				sizes := []int64{10, 1000, 1 << random.IntN(50), random.Int64N(1 << 50)}
				flows = append(flows, flow(i/ranks, i%ranks, sizes[random.IntN(len(sizes))]))
			}
		}
		want := mustNew(t, ranks, flows...)
		text := strings.ReplaceAll(textOf(t, want), " ", []string{" ", "\t", "  "}[random.IntN(3)])
		if got, _, err := matrix.Parse(strings.NewReader(text)); err != nil || !got.Equal(want) {
			t.Fatalf("%q gave %v, %v", text, got, err)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{"0 1M\n0 0\n", "0 0 0 0 0 1e3K\r\n", "\ufeff1.5 # x", "\xff\xfe1\x00"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		m, _, err := matrix.Parse(strings.NewReader(text))
		if err != nil {
			return
		}
		if again, _, err := matrix.Parse(strings.NewReader(textOf(t, m))); err != nil || !again.Equal(m) {
			t.Errorf("%v came back as %v, %v", m, again, err)
		}
	})
}

func TestParseAgreesWithKVBench(t *testing.T) {
	const path = "../../shared/data/kvbench/matrix_parse.tsv"
	table, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		t.Skipf("KVBench's recorded results are not at %s", path)
	} else if err != nil {
		t.Fatal(err)
	}
	compared := 0
	for line := range strings.Lines(string(table)) {
		fields := strings.Split(strings.TrimSpace(line), "\t")
		name, quoted, result := fields[0], fields[1], fields[2]
		if !strings.HasPrefix(result, "[") {
			continue // KVBench cannot read it
		}
		text, err := strconv.Unquote(`"` + strings.Trim(quoted, "'") + `"`)
		if err != nil {
			t.Fatal(err)
		}
		m, _, err := matrix.Parse(strings.NewReader(text))
		if refused := result == "[]" || strings.Contains(result, "-"); refused != (err != nil) {
			t.Errorf("%s: got error %v, and KVBench read %s", name, err, result)
		} else if got := fmt.Sprintf("[[0, %d], [0, 0]]", m.Bytes()); !refused && got != result {
			t.Errorf("%s: got %s, and KVBench read %s", name, got, result)
		}
		compared++
	}
	if compared == 0 {
		t.Error("the table has no cases")
	}
}

func BenchmarkParseSparse864(b *testing.B) {
	var flows []matrix.Flow
	for rank := range 8 {
		flows = append(flows, flow(rank, 432+rank, 984<<20))
	}
	m, err := matrix.New(864, flows)
	if err != nil {
		b.Fatal(err)
	}
	text := []byte(textOf(b, m))
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		if _, _, err := matrix.Parse(bytes.NewReader(text)); err != nil {
			b.Fatal(err)
		}
	}
}
