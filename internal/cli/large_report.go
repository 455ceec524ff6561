package cli

import (
	"fmt"
	"os"
	"runtime/debug"

	"github.com/ctperf/ctperf/internal/run/coordinator"
	"github.com/ctperf/ctperf/internal/run/summary"
)

// These are bytes: a report that is worth a notice, and data that is worth more collections.
const largeReport, largeData = 250 << 20, 32 << 20

// expectSamples prepares for a run's samples, and says if its report will be very large.
func (a *app) expectSamples(size summary.Footprint, f *runFlags) {
	// A long run keeps few samples.
	if f.options.Duration > 0 {
		return
	}
	if size.Samples > largeData {
		keepHeapTight(15)
	}
	if f.output != "" && f.saveSamples && size.JSON > largeReport {
		notice := "the JSON report will be about " + coordinator.RoughSize(size.JSON)
		if f.canOmitSamples {
			notice += fmt.Sprintf("; --no-save-samples makes it about %s, but compare cannot judge such a report", coordinator.RoughSize(size.BareJSON))
		}
		a.console.Notice(notice)
	}
}

// keepHeapTight lets garbage grow to a percentage of the data in use, where Go's
// default would double the memory. A user's own GOGC stands.
func keepHeapTight(percent int) {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(percent)
	}
}
