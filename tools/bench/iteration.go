//go:build linux && cgo

package main

import "fmt"

// iterationCost is what one more verified iteration adds to the whole command, beyond
// its transfer. A receiver sleeps in the one pattern, and both ranks post in the other.
func iterationCost(b *bench) (row, error) {
	const few, many, limit = 10, 5010, 100e-6
	var costs [2]float64
	var latency float64
	for i, pattern := range []string{oneFlow(8), "matrix: [[0, 8], [8, 0]]"} {
		whole := func(iters int) timer {
			return func() (float64, error) {
				r, seconds, err := b.timedRun(listOf(1, pattern), "--mem-type=cpu", "--isolation-iters=0", fmt.Sprint("--iters=", iters))
				if err != nil {
					return 0, err
				}
				latency = r.Patterns[0].LatencyMs.P50 / 1000
				return seconds - float64(iters)*r.Patterns[0].LatencyMs.Mean/1000, nil
			}
		}
		seconds, err := alternateFor(3, whole(few), whole(many))
		if err != nil {
			return row{}, err
		}
		costs[i] = (seconds[1] - seconds[0]) / (many - few)
	}
	return row{
		fmt.Sprintf("one way %s; both ways %s", took(costs[0]), took(costs[1])), "total latency " + took(latency),
		"≤ " + took(limit), max(costs[0], costs[1]) <= limit,
	}, nil
}
