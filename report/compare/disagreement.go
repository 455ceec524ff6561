package compare

import (
	"fmt"
	"math"
	"slices"

	"github.com/ctperf/ctperf/internal/text"
	"github.com/ctperf/ctperf/report"
)

const reasonSplit = "the baselines disagree, and it is like the slower ones"

// A gap parts the baselines' medians of a figure into the faster and the slower.
type gap struct {
	// faster and slower are the medians on either side of it.
	faster, slower float64
	// slowerRuns counts the baselines above it.
	slowerRuns int
}

func (g gap) ratio() float64 { return g.slower / g.faster }

func widestGap(medians []float64) gap {
	sorted, widest := slices.Sorted(slices.Values(medians)), gap{faster: 1, slower: 1}
	for i := 1; i < len(sorted); i++ {
		if g := (gap{sorted[i-1], sorted[i], len(sorted) - i}); g.ratio() > widest.ratio() {
			widest = g
		}
	}
	return widest
}

// doubtSplitBaselines is for baselines that fall into two groups, of which neither
// could be set aside. If the slower ones had a fault, a run like them must not pass.
func doubtSplitBaselines(checks []Check, pairs []samplePair, yardsticks []yardstick, threshold float64) []report.Warning {
	var widest gap
	var clearest *Check
	for i, pair := range pairs {
		check, g := &checks[i], widestGap(pair.baseMedians)
		if pair.spec.dependsOn != "" || g.ratio() <= max(1+threshold, yardsticks[i].stray) {
			continue
		}
		if check.Verdict == Pass && check.New > g.faster*max(math.Sqrt(g.ratio()), 1+threshold) {
			check.Verdict, check.Reason = Inconclusive, reasonSplit
		}
		if clearest == nil || g.ratio() > widest.ratio() {
			widest, clearest = g, check
		}
	}
	if clearest == nil {
		return nil
	}
	return []report.Warning{warning("baselines-disagree", fmt.Sprintf(
		"the baselines disagree: for %s, the %s is %s or more in %d of them, and %s or less in the rest; remove those that had a fault, or add more",
		clearest.subject(), clearest.title(), text.Milliseconds(widest.slower), widest.slowerRuns, text.Milliseconds(widest.faster)))}
}
