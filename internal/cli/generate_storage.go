package cli

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/pflag"

	"github.com/ctperf/ctperf/patterns/generate"
)

func (f *generateFlags) defineStorage(flags *pflag.FlagSet) {
	s := &f.storage
	s.HitRate = 1
	flags.Var(parsed(&s.HitRate, "share", "", numberFrom(0, 1, "from 0 to 1")), "prefix-hit-rate",
		"from 0 to 1: a prefill rank reads this share of its cache from storage, and computes and writes the rest")
	switchFlag(flags, &s.Only, "storage-only", "leave out the transfers; the hit rate is 1 unless it is given")
	switchFlag(flags, &s.ReadOnly, "read-only", "leave out the writes to storage")
	switchFlag(flags, &s.AllRanks, "all-nodes-per-pattern", "every prefill rank does each pattern's storage I/O")
}

// transferFlags shape only what goes from prefill to decode.
var transferFlags = []string{
	"decode-tp", "decode-pp", "decode-cp", "decode-attention-dp", "rail-optimized", "page-size", "max-in-flight",
	"access-pattern", "split-kv", "fragmentation", "bounce-size", "bounce-min-blocks", "decode-cache",
}

// chosenStorage returns nil for a workload without storage. It refuses a flag
// that would have no effect.
func (f *generateFlags) chosenStorage(d *generate.Deployment) (*generate.Storage, error) {
	s, prefill := &f.storage, d.Prefill
	used := s.Only || f.has("prefix-hit-rate")
	unused := slices.IndexFunc(transferFlags, f.has)
	switch {
	case !s.Only && d.Decode.GPUs == 0:
		return nil, errors.New("--num-decode-nodes 0 needs --storage-only")
	case !used && s.ReadOnly:
		return nil, errors.New("--read-only needs --prefix-hit-rate")
	case !used && s.AllRanks:
		return nil, errors.New("--all-nodes-per-pattern needs --prefix-hit-rate or --storage-only")
	case !used:
		return nil, nil
	case s.Only && unused >= 0:
		return nil, fmt.Errorf("--%s does not apply with --storage-only, which has no transfers", transferFlags[unused])
	case s.HitRate == 1 && s.ReadOnly:
		return nil, errors.New("--read-only has no effect at a hit rate of 1, which writes nothing; drop it, or lower --prefix-hit-rate")
	case s.HitRate == 1 && f.has("flops-per-gpu"):
		return nil, errors.New("--flops-per-gpu has no effect at a hit rate of 1, which computes nothing; drop it, or lower --prefix-hit-rate")
	case s.HitRate < 1 && !s.ReadOnly && f.maxInFlight > 1:
		return nil, errors.New("--max-in-flight has no effect on ranks that write to storage, which holds them to each batch's end; drop it, or add --read-only")
	case s.AllRanks && prefill.GPUs == prefill.TP*prefill.PP*prefill.CP && !prefill.AttentionDP:
		return nil, errors.New("--all-nodes-per-pattern has no effect with one prefill worker, which is in every pattern; drop it")
	}
	s.Sparse = true
	return s, nil
}
