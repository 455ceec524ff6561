package control

import (
	"fmt"
	"time"

	"github.com/ctperf/ctperf/internal/text"
)

// Missing names the ranks that have not joined, or is nil if all have.
// wrongKeys counts the connections that were refused.
func Missing[T any](byRank []*T, timeout time.Duration, wrongKeys int) error {
	var missing []int
	for rank, joined := range byRank {
		if joined == nil {
			missing = append(missing, rank)
		}
	}
	if len(missing) == 0 {
		return nil
	}
	advice := "check that every rank starts and can reach the coordinator, or raise --join-timeout"
	if wrongKeys > 0 {
		advice = text.Count(wrongKeys, "connection") + " came with a wrong key, so check that CTPERF_TOKEN is the same everywhere"
	}
	return fmt.Errorf("%s did not join within %v; %s", text.Ranks(missing), timeout, advice)
}
