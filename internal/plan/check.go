package plan

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/ctperf/ctperf/internal/memory"
	"github.com/ctperf/ctperf/internal/transport"
)

// mostShards is far above what a config may ask for.
const mostShards = 1 << 24

// Check returns an error unless a plan that came over the network keeps to
// the rank's own buffers. A transport checks the peers' ends.
func (r *Rank) Check() error {
	for kind := range memory.Kinds {
		if !memory.Holds(r.Buffers[kind], 0, r.Sources[kind]) {
			return fmt.Errorf("its %s sources are larger than their buffer", kind)
		}
	}
	for i, s := range r.Steps {
		if s.Op >= transport.Ops || s.Local >= memory.Kinds || s.Remote >= memory.Kinds || s.Shards > mostShards {
			return fmt.Errorf("step %d has an unknown operation or memory, or too many shards", i)
		}
		if i > 0 && s.Unit <= r.Steps[i-1].Unit {
			return errors.New("its steps are out of order")
		}
		for _, f := range s.Flows {
			if f.Bytes == 0 || !memory.Holds(r.Buffers[s.Local], f.Local, f.Bytes) {
				return fmt.Errorf("a flow of step %d is outside the buffer", i)
			}
		}
	}
	for i, l := range r.Landings {
		if l.Kind >= memory.Kinds || l.Bytes == 0 || !memory.Holds(r.Buffers[l.Kind]-GuardSize, l.Offset, l.Bytes) || !memory.Holds(mostBytes, l.Source, l.Bytes) {
			return fmt.Errorf("landing %d is outside the buffer", i)
		}
	}
	if !slices.IsSortedFunc(r.Landings, func(a, b Landing) int { return cmp.Compare(a.Unit, b.Unit) }) {
		return errors.New("its landings are out of order")
	}
	return nil
}
