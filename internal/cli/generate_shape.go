package cli

import (
	"fmt"
	"sort"

	"github.com/ctperf/ctperf/internal/input"
	"github.com/ctperf/ctperf/internal/input/configwriter"
	"github.com/ctperf/ctperf/patterns"
	"github.com/ctperf/ctperf/patterns/shape"
)

// shapePatterns refuses a shape that no config could hold before it builds it.
func shapePatterns(f *generateFlags) ([]patterns.Pattern, error) {
	var err error
	most := sort.Search(input.MaxRanks, func(ranks int) bool {
		var flows int64
		flows, err = shape.Flows(f.shape, ranks+1)
		return !configwriter.HoldsPattern(ranks+1, flows)
	})
	if err != nil {
		return nil, err
	}
	if f.ranks < 2 || f.ranks > most {
		why := "a config cannot hold the flows of more"
		if f.ranks < 2 {
			why = "a flow needs two"
		}
		return nil, fmt.Errorf("--shape %s takes --ranks from 2 to %d, not %d; %s", f.shape, most, f.ranks, why)
	}
	m, err := shape.New(f.shape, f.ranks, f.size, f.prompts.Seed)
	return []patterns.Pattern{{Name: f.shape, Matrix: m}}, err
}
