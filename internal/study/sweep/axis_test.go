package sweep

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/ctperf/ctperf/internal/transport/driver"
	"github.com/ctperf/ctperf/patterns"
)

func TestAxesAreRead(t *testing.T) {
	for typed, want := range map[string]string{
		"size=4K..32K":                   "4K 8K 16K 32K",
		"size=1M..3M, 2M ,18432,5MB,7":   "1M 2M 3M 18K 5MB 7",
		"scale=0.25..1":                  "0.25 0.5 1",
		"max-in-flight=1..4":             "1 2 4",
		"bounce_size=None,64M":           "none 64M",
		"background_rate=0,1Gbit..2Gbit": "none 1Gbit 2Gbit",
		"xfer_op=write,Read":             "WRITE READ",
		"env.HF_TOKEN=a,,b":              "REDACTED-1 (unset) REDACTED-3",
		"transport=TCP":                  "tcp",
		`env.UCX_TLS="rc,sm",tcp,`:       "rc,sm tcp (unset)",
		"env.X=1K..2K,../lib,a=b":        "1024 2048 ../lib a=b",
	} {
		axis, err := ParseAxis(typed)
		var got []string
		for _, s := range axis {
			got = append(got, s.value())
		}
		if err != nil || strings.Join(got, " ") != want {
			t.Errorf("%s gave %q, %v", typed, got, err)
		}
	}
}

func TestBadAxesAreRefused(t *testing.T) {
	for typed, want := range map[string]string{
		"speed=1": "unknown key", "UCX_TLS=rc": "write env.UCX_TLS", "size=4K-1M": "two dots", "scale": "needs values", "scale=": "needs values", "scale=1,,2": `the value "" of scale`, "scale=NaN": "above zero",
		"rate=0": "above zero", "rate=inf": "above zero", "size=0": "from 1 byte", "size=8K..4K": "must rise", "block_size=none..4K": "must rise",
		"env.X=8..1": "must rise", "scale=1e-300..1e300": "at most 1024", "xfer_op=SEND": "SEND", "transport=rdma": "rdma", "max_in_flight=1.5": "1.5",
		"env.=1": "not the name", "env.A B=1": "not the name", "env.CTPERF_TOKEN=1": "how ranks join", `env.X="a`: "double quotes", "background_rate=5": `"5"`,
	} {
		if _, err := ParseAxis(typed); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v, want %q", typed, err, want)
		}
	}
}

func FuzzParseAxis(f *testing.F) {
	for _, seed := range []string{"size=4K..64M", `env.A="x,y",`, "scale=0.1,3", "background_rate=none,1Gbit"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, typed string) {
		axis, err := ParseAxis(typed)
		if err != nil {
			return
		}
		for _, s := range axis {
			var read Settings
			saved, err := json.Marshal(Settings{s})
			if err != nil || json.Unmarshal(saved, &read) != nil || read[0].Key != s.Key || read[0].Number != s.Number {
				t.Errorf("%v was saved as %s and read as %v: %v", s, saved, read, err)
			}
		}
	})
}

// requests has some of 1,000 bytes, a second apart, and a background.
func requests(count int) *patterns.Workload {
	w := OneFlow()
	flow := w.Patterns[0]
	flow.Matrix, _ = flow.Matrix.Scale(1000)
	w.Patterns, w.Background = nil, []patterns.Background{{Pattern: flow}}
	for i := range count {
		flow.Name, flow.Start, flow.Shards = string(rune('a'+i)), time.Duration(i+1)*time.Second, 2
		w.Patterns = append(w.Patterns, flow)
	}
	return w
}

func casesOf(t testing.TB, configs []Config, typed ...string) ([]Case, error) {
	var axes []Axis
	for _, each := range typed {
		axis, err := ParseAxis(each)
		if err != nil {
			t.Fatal(err)
		}
		axes = append(axes, axis)
	}
	return Cases(configs, axes)
}

func TestEverySettingReachesTheRun(t *testing.T) {
	base := requests(3)
	cases, err := casesOf(t, []Config{{"a.yaml", base}}, "scale=2", "rate=10", "bounce_size=200", "block_size=100", "xfer_op=READ", "max_in_flight=4",
		"background_rate=8Gbit,none", "transport=ucx", "env.A=1", "env.B=,2")
	if err != nil || len(cases) != 4 {
		t.Fatal(cases, err)
	}
	w, err := cases[0].Apply()
	if err != nil {
		t.Fatal(err)
	}
	last := w.Patterns[2]
	got := []int64{last.Matrix.Bytes(), last.Start.Milliseconds(), last.BlockSize, last.BounceSize, int64(last.Shards), int64(w.MaxInFlight), int64(w.Background[0].Rate)}
	if diff := cmp.Diff([]int64{2000, 200, 100, 200, 1, 4, 1e9}, got); diff != "" || last.Op != patterns.Read {
		t.Error(last.Op, diff)
	}
	if c := cases[0]; c.Transport() != "ucx" || !slices.Equal(c.Variables(), []string{"A=1", "B"}) {
		t.Errorf("got %q and %q", c.Transport(), c.Variables())
	}
	if quiet, err := cases[2].Apply(); err != nil || len(quiet.Background) != 0 {
		t.Errorf("none left %+v, %v", quiet, err)
	}
	if base.Digest() != requests(3).Digest() {
		t.Error("the config's own workload was changed")
	}
}

func TestALimitOnSMsIsForTheKernelsPoints(t *testing.T) {
	engine, kernel := driver.GPUCopy{By: driver.ByEngine}, driver.GPUCopy{By: driver.ByKernel}
	limited := func(sms int) driver.GPUCopy { return driver.GPUCopy{By: driver.ByKernel, SMs: sms} }
	for typed, want := range map[string][]driver.GPUCopy{
		"gpu_copy=engine,kernel": {engine, limited(8)},
		"gpu_copy_sms=2..4,none": {limited(2), limited(4), kernel},
		"scale=2":                {limited(8)},
	} {
		cases, err := casesOf(t, []Config{{"a.yaml", requests(1)}}, typed)
		var got []driver.GPUCopy
		for _, c := range cases {
			got = append(got, c.GPUCopy(limited(8)))
		}
		if err != nil || !slices.Equal(got, want) {
			t.Errorf("%s gave %v, %v", typed, got, err)
		}
	}
}

func TestSweepsThatMakeNoSenseAreRefused(t *testing.T) {
	config, none := []Config{{"a.yaml", requests(1)}}, []Config{{"", OneFlow()}}
	for _, c := range []struct {
		configs []Config
		typed   []string
		want    string
	}{
		{none, []string{"xfer_op=READ"}, "give a config"},
		{config, []string{"size=1K"}, "vary scale"},
		{config, nil, "nothing to compare"},
		{slices.Repeat(config, 2), nil, "given twice"},
		{config, []string{"scale=1", "scale=2"}, "twice"},
		{config, []string{"scale=1..1e12", "block_size=1..1G"}, "at most 1024"},
		{config, []string{"rate=1"}, "no arrivals"},
		{config, []string{"bounce_size=1K"}, "needs block_size"},
		{none, []string{"size=1K", "background_rate=none"}, "no background"},
	} {
		cases, err := casesOf(t, c.configs, c.typed...)
		if err == nil {
			_, err = cases[0].Apply()
		}
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q gave %v, want %q", c.typed, err, c.want)
		}
	}
}
