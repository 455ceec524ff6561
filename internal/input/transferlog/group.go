package transferlog

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/ctperf/ctperf/matrix"
	"github.com/ctperf/ctperf/patterns"
)

// pageSize is the mean descriptor, since the log has no more. It is 0 for a flow that goes whole.
func (t *transfer) pageSize() int64 {
	if t.Descriptors == 1 {
		return 0
	}
	return (t.Bytes + int64(t.Descriptors) - 1) / int64(t.Descriptors)
}

// joins reports whether t may be in the pattern that first began. A pattern's
// flows start together, so rows that did not, such as those of later pipeline
// stages, would be made to compete.
func (t *transfer) joins(first *transfer) bool {
	shorter := min(t.end.Sub(t.start), first.end.Sub(first.start))
	return t.pageSize() == first.pageSize() && t.start.Sub(first.start) <= max(resolution, shorter/10)
}

// group takes transfers in order of start, and puts together those that a
// worker's ranks began at once for one request. A rank's own stay apart, because
// the engine waits for one before it posts the next.
func group(transfers []transfer) (groups [][]transfer) {
	type key struct{ worker, request string }
	// These count groups from 1, so that 0 is none.
	ofRequest, ofSender := map[key]int{}, map[int]int{}
	for _, t := range transfers {
		k := key{t.worker, t.request}
		// Going only to a later group than its last keeps a sender's order.
		if open := ofRequest[k]; open > ofSender[t.Src] && t.joins(&groups[open-1][0]) {
			groups[open-1] = append(groups[open-1], t)
		} else {
			groups = append(groups, []transfer{t})
			ofRequest[k] = len(groups)
		}
		ofSender[t.Src] = ofRequest[k]
	}
	return groups
}

func toPatterns(groups [][]transfer, ranks int) ([]patterns.Pattern, error) {
	list, parts := make([]patterns.Pattern, len(groups)), map[string]int{}
	for i, g := range groups {
		slowest := slices.MaxFunc(g, func(a, b transfer) int { return cmp.Compare(a.TransferMs, b.TransferMs) })
		flows, recorded := make([]matrix.Flow, len(g)), make([]patterns.Recorded, len(g))
		for n, t := range g {
			flows[n], recorded[n] = matrix.Flow{Src: t.Src, Dst: t.Dst, Bytes: t.Bytes}, t.Recorded
		}
		m, err := matrix.New(ranks, flows)
		if err != nil {
			return nil, fmt.Errorf("request %s: %w", slowest.request, err)
		}
		name := "request_" + slowest.request
		parts[slowest.request]++
		if part := parts[slowest.request]; part > 1 {
			name += fmt.Sprint("_", part)
		}
		list[i] = patterns.Pattern{
			Name: name, Matrix: m, Op: patterns.Write, Shards: 1, BlockSize: slowest.pageSize(), Start: g[0].start.Sub(groups[0][0].start),
			// The stamp finds the row in the log again.
			Recorded: recorded, Metadata: json.RawMessage(fmt.Sprintf(`{"timestamp": %q}`, stampText(slowest.end))),
		}
	}
	return list, nil
}

// mostInFlight takes transfers in order of start. A stamp may be early by its
// resolution, so two that overlap by no more than that took turns.
func mostInFlight(transfers []transfer) int {
	const configLimit = 1024
	most, unfinished := 1, map[int][]time.Time{}
	for _, t := range transfers {
		surely := t.start.Add(resolution)
		if t.end.After(surely) && most < configLimit {
			ends := slices.DeleteFunc(unfinished[t.Src], func(end time.Time) bool { return !end.After(surely) })
			unfinished[t.Src] = append(ends, t.end)
			most = max(most, len(ends)+1)
		}
	}
	return most
}
