package plan

import (
	"crypto/sha256"
	"fmt"
	"testing"

	"github.com/ctperf/ctperf/patterns"
)

// A change to the layout changes every offset that `ctperf schedule` prints.
func TestTheLayoutIsAsReleased(t *testing.T) {
	digest := sha256.New()
	forRandomWorkloads(t, func(w *patterns.Workload, single *Plan) {
		w.MaxInFlight = 2
		for _, p := range []*Plan{single, compile(t, w, Options{Budget: 5000, LeastBuffer: 1000})} {
			fmt.Fprint(digest, p.Isolated)
			for _, share := range p.Ranks {
				fmt.Fprint(digest, share.Buffers, share.Sources)
				for _, step := range share.Steps {
					for _, f := range step.Flows {
						fmt.Fprint(digest, f.Peer, f.Local, f.Remote, f.LocalStage, f.RemoteStage, f.StageStride, ";")
					}
				}
			}
		}
	})
	if got := fmt.Sprintf("%.8x", digest.Sum(nil)); got != "cf65bd5175254e60" {
		t.Errorf("the layouts have the digest %s", got)
	}
}
