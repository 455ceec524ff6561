package patterns

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/ctperf/ctperf/internal/input"
)

// countRange is the values a count may take, whether a config, a flag or a Go
// program sets it.
type countRange struct{ least, most int }

var (
	itersRange      = countRange{1, 1_000_000_000}
	extraItersRange = countRange{0, 1_000_000_000}
	shardsRange     = countRange{1, 1 << 20}
	minBlocksRange  = countRange{1, 1_000_000_000}
	inFlightRange   = countRange{1, 1024}
	worldSizeRange  = countRange{1, input.MaxRanks}
	rankRange       = countRange{0, input.MaxRanks - 1}
)

func (r countRange) check(name string, n int) error {
	if n < r.least || n > r.most {
		return fmt.Errorf("%s must be from %d to %d, not %d", name, r.least, r.most, n)
	}
	return nil
}

func checkSeconds(name string, seconds float64) error {
	if math.IsNaN(seconds) || seconds < 0 || seconds > input.MaxTime.Seconds() {
		return fmt.Errorf("%s must be from 0 to %d seconds (a year), not %v", name, input.MaxTime/time.Second, seconds)
	}
	return nil
}

func checkMemory(name string, m Memory) error {
	if m != Auto && m != Host && m != GPU {
		return fmt.Errorf("%s must be %q or %q, not %q", name, Host, GPU, m)
	}
	return nil
}

func checkOp(name string, op Op) error {
	if op != Write && op != Read {
		return fmt.Errorf("%s must be %q or %q, not %q", name, Write, Read, op)
	}
	return nil
}

// Validate reports everything that keeps a workload from running. It is for
// workloads built by a program: those from Load and With are valid. It fills no
// defaults, and takes a zero Start to mean that the pattern has no arrival time.
func (w *Workload) Validate() error {
	errs := []error{
		itersRange.check("Iters", w.Iters),
		extraItersRange.check("WarmupIters", w.WarmupIters),
		extraItersRange.check("IsolationIters", w.IsolationIters),
		inFlightRange.check("MaxInFlight", w.InFlight()),
		w.Budget.check(),
	}
	errs = append(errs, w.pooledProblems()...)
	if w.WorldSize < 1 {
		errs = append(errs, fmt.Errorf("WorldSize must be at least 1, not %d", w.WorldSize))
	}
	if len(w.Patterns) == 0 {
		errs = append(errs, errors.New("the workload has no patterns"))
	}
	named := make(map[string]bool, len(w.Patterns))
	order := arrivalOrder{}
	for i := range w.Patterns {
		p := &w.Patterns[i]
		problems := p.problems(w.WorldSize)
		if named[p.Name] {
			problems = append(problems, errors.New("an earlier pattern has the same Name"))
		}
		named[p.Name] = true
		if p.Start > 0 {
			problems = append(problems, order.add(p))
		}
		errs = appendProblems(errs, "pattern", i, p, problems)
	}
	if len(w.Background) > inFlightRange.most {
		errs = append(errs, fmt.Errorf("the background has over %d patterns", inFlightRange.most))
	}
	for i := range w.Background {
		b := &w.Background[i]
		problems := append(b.problems(w.WorldSize), b.check())
		if named[b.Name] {
			problems = append(problems, errors.New("another pattern has the same Name"))
		}
		named[b.Name] = true
		errs = appendProblems(errs, "background pattern", i, &b.Pattern, problems)
	}
	return errors.Join(errs...)
}

func appendProblems(errs []error, what string, index int, p *Pattern, problems []error) []error {
	for _, err := range problems {
		if err != nil {
			errs = append(errs, fmt.Errorf("%s %d (%q): %w", what, index, p.Name, err))
		}
	}
	return errs
}

// problems returns the outcome of each check on one pattern, nil where it passed.
func (p *Pattern) problems(worldSize int) []error {
	errs := []error{
		checkMemory("SrcMemory", p.SrcMemory),
		checkMemory("DstMemory", p.DstMemory),
		checkOp("Op", p.Op),
		shardsRange.check("Shards", p.Shards),
		checkSeconds("Start", p.Start.Seconds()),
		checkSeconds("SleepBefore", p.SleepBefore.Seconds()),
		checkSeconds("SleepAfter", p.SleepAfter.Seconds()),
		checkStorage("Read", p.StorageRead, p.SparseRead, worldSize),
		checkStorage("Write", p.StorageWrite, p.SparseWrite, worldSize),
		p.Budget.check(),
		checkRecorded(p.Recorded),
	}
	if p.BlockSize < 0 || p.BounceSize < 0 || p.BounceMinBlocks < 0 {
		errs = append(errs, errors.New("its BlockSize, BounceSize and BounceMinBlocks must be 0 or more"))
	}
	for _, c := range p.pagingConflicts() {
		errs = append(errs, errors.New(c.message))
	}
	if p.Name == "" {
		errs = append(errs, errors.New("its Name is empty"))
	}
	if p.Matrix.Ranks() != worldSize {
		errs = append(errs, fmt.Errorf("its Matrix has %d ranks, but WorldSize is %d", p.Matrix.Ranks(), worldSize))
	}
	if len(p.Metadata) > 0 && !json.Valid(p.Metadata) {
		errs = append(errs, errors.New("its Metadata is not valid JSON"))
	}
	return errs
}

// arrivalOrder holds each owner's latest arrival. An owner works through its
// patterns in list order, so an arrival that goes backwards cannot be honoured.
type arrivalOrder map[int]arrival

type arrival struct {
	pattern string
	start   time.Duration
}

// add records the next pattern that has an arrival time.
func (o arrivalOrder) add(p *Pattern) error {
	owners := p.owners()
	for _, rank := range owners {
		if last := o[rank]; p.Start < last.start {
			return fmt.Errorf("it starts at %v, but rank %d first has work in pattern %q, which starts at %v; list a rank's patterns in order of arrival",
				p.Start, rank, last.pattern, last.start)
		}
	}
	for _, rank := range owners {
		o[rank] = arrival{p.Name, p.Start}
	}
	return nil
}

// owners lists the senders and the ranks with storage work, some perhaps twice.
func (p *Pattern) owners() []int {
	owners := p.Matrix.Senders()
	for _, sizes := range p.storage() {
		for _, r := range sizes {
			owners = append(owners, r.Rank)
		}
	}
	return owners
}
