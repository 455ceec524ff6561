package cli

import (
	"os"
	"strings"
	"testing"

	"github.com/spf13/pflag"
)

func TestFlagValuesComplete(t *testing.T) {
	// The number after the colon is cobra's directive: 0 offers files, 4 none, 6 also no space, and 16 folders.
	for line, want := range map[string]string{
		"sequential --transport ":           "auto ipc ucx tcp nixl :4",
		"profile --transport ":              "nixl ucx :4",
		"compare --format j":                "json junit :4",
		"sequential --xfer_op r":            "READ :4",
		"sequential --require-path rdma,cu": "rdma,cuda-ipc :4",
		"sequential --iters ":               ":4",
		"generate --model kimi-k2.":         "kimi-k2.5 kimi-k2.6 :0",
		"generate --access-pattern ":        "layer block :4",
		"generate --trace ":                 ":0",
		"generate --results-dir ":           ":16",
		"plan --op-type ":                   "READ WRITE :4",
		"sweep --vary gpu_copy=engine,k":    "gpu_copy=engine,kernel :4",
		"sweep --vary xfer_op=":             "xfer_op=WRITE xfer_op=READ :4",
		"sweep --vary size=":                ":4",
		"sweep --vary bl":                   "block_size= :6",
	} {
		var out strings.Builder
		stderr, err := os.Create(t.TempDir() + "/stderr")
		if err != nil {
			t.Fatal(err)
		}
		code := Main(strings.Split("__complete "+line, " "), &out, stderr, nil)
		if got := strings.Join(strings.Fields(out.String()), " "); stderr.Close() != nil || code != 0 || got != want {
			t.Errorf("%q gives %q and exit %d, want %q", line, got, code, want)
		}
	}
}

func TestEachFlagTakesTheValuesThatItOffers(t *testing.T) {
	for _, command := range Commands().Commands() {
		command.Flags().VisitAll(func(flag *pflag.Flag) {
			for _, value := range valuesOf(flag) {
				if err := flag.Value.Set(value); err != nil && flag.Name != "vary" {
					t.Errorf("%s --%s %s: %v", command.Name(), flag.Name, value, err)
				}
			}
		})
	}
}
