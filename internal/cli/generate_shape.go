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
	flowsOn, err := shape.Counter(f.shape)
	if err != nil {
		return nil, err
	}
	most := sort.Search(input.MaxRanks, func(ranks int) bool { return !configwriter.HoldsPattern(ranks+1, flowsOn(ranks+1)) })
	if f.ranks < 2 || f.ranks > most {
		return nil, fmt.Errorf("--shape %s takes --ranks from 2 to %d, not %d; a config cannot hold the flows of more", f.shape, most, f.ranks)
	}
	m, err := shape.New(f.shape, f.ranks, f.size, f.prompts.Seed)
	return []patterns.Pattern{{Name: f.shape, Matrix: m}}, err
}
