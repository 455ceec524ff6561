package sweep

import (
	"time"

	"github.com/ctperf/ctperf/internal/run/scheduler"
	"github.com/ctperf/ctperf/internal/text"
	"github.com/ctperf/ctperf/patterns"
)

// A Guess is how long a round will take, before anything is known of the links.
type Guess struct{ seconds float64 }

// Add takes the workload of one point.
func (g *Guess) Add(w *patterns.Workload) {
	const startSeconds, bytesPerSecond = 0.5, 2e9
	var moving float64
	for i := range w.Patterns {
		m := w.Patterns[i].Matrix
		// Senders work at the same time.
		moving += float64(m.Bytes()) / float64(max(len(m.Senders()), 1)) / bytesPerSecond
	}
	waits := scheduler.NewEstimate(w)
	g.seconds += startSeconds + waits.Total.Seconds() + waits.IsolatedPauses(w, false).Seconds() + moving*float64(w.Iters+w.WarmupIters+w.IsolationIters)
}

// Describe says what the guess rests on.
func (g Guess) Describe(rounds int) string {
	total := min(g.seconds*float64(rounds), scheduler.LatestArrival.Seconds())
	return "about " + text.Duration(time.Duration(text.Round(total, 2)*float64(time.Second))) + ", if ranks start in 0.5 s and send at 2 GB/s"
}
