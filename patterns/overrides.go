package patterns

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"math"
	"slices"
	"time"

	"github.com/ctperf/ctperf/internal/input"
	"github.com/ctperf/ctperf/matrix"
)

// Overrides are the command-line flags that beat a config. A zero field leaves
// the workload as it is.
type Overrides struct {
	Iters, WarmupIters, IsolationIters *int
	// Memory sets both ends of every pattern.
	Memory Memory
	Op     Op
	// Scale multiplies every flow and storage size, and one that is not zero stays
	// at least one byte. BlockSize and BounceSize stay as they are.
	Scale *float64
	// TimeScale multiplies every sleep and arrival; 0 drops them. The background keeps its times.
	TimeScale   *float64
	MaxInFlight *int
	// BackgroundRate, in bytes a second, replaces the rate, period or sleeps of every
	// background pattern.
	BackgroundRate *float64
	// NoBackground drops the background.
	NoBackground bool
}

// With returns a copy of the workload with the overrides applied. An error
// names the flag whose value is wrong.
func (w *Workload) With(o Overrides) (*Workload, error) {
	if err := o.check(); err != nil {
		return nil, err
	}
	out := *w
	out.Iters = *cmp.Or(o.Iters, &w.Iters)
	out.WarmupIters = *cmp.Or(o.WarmupIters, &w.WarmupIters)
	out.IsolationIters = *cmp.Or(o.IsolationIters, &w.IsolationIters)
	out.MaxInFlight = *cmp.Or(o.MaxInFlight, &w.MaxInFlight)
	out.Patterns, out.Background = slices.Clone(w.Patterns), slices.Clone(w.Background)
	if o.NoBackground {
		out.Background = nil
	}
	if o.BackgroundRate != nil {
		if len(out.Background) == 0 {
			return nil, errors.New("--background-rate has no background to pace; add one to the config, or give --background")
		}
		for i := range out.Background {
			b := &out.Background[i]
			b.Rate, b.Period, b.Start, b.SleepBefore, b.SleepAfter = *o.BackgroundRate, 0, 0, 0, 0
		}
	}
	for p := range out.All() {
		p.SrcMemory = cmp.Or(o.Memory, p.SrcMemory)
		p.DstMemory = cmp.Or(o.Memory, p.DstMemory)
		p.Op = cmp.Or(o.Op, p.Op)
		p.Metadata = slices.Clone(p.Metadata)
	}
	if o.Scale != nil {
		if err := scaleSizes(out.All(), *o.Scale); err != nil {
			return nil, fmt.Errorf("--scale %v is too large: %w", *o.Scale, err)
		}
	}
	if o.TimeScale != nil {
		if err := scaleTimes(out.Patterns, *o.TimeScale); err != nil {
			return nil, fmt.Errorf("--time-scale %v is too large: %w", *o.TimeScale, err)
		}
	}
	size, times := w.Scales()
	if total := (scaling{size * *cmp.Or(o.Scale, new(1.0)), times * *cmp.Or(o.TimeScale, new(1.0))}); total != (scaling{size, times}) {
		out.scaling = &total
	}
	return &out, nil
}

type scaling struct{ size, times float64 }

// Scales returns the factors by which With has multiplied the workload's sizes,
// and its sleeps and arrivals. Each is 1 if it has not.
func (w *Workload) Scales() (size, times float64) {
	if w.scaling == nil {
		return 1, 1
	}
	return w.scaling.size, w.scaling.times
}

func (o Overrides) check() error {
	errs := []error{checkMemory("--mem-type", o.Memory)}
	if o.Op != "" {
		errs = append(errs, checkOp("--xfer-op", o.Op))
	}
	if o.Iters != nil {
		errs = append(errs, itersRange.check("--iters", *o.Iters))
	}
	if o.WarmupIters != nil {
		errs = append(errs, extraItersRange.check("--warmup-iters", *o.WarmupIters))
	}
	if o.IsolationIters != nil {
		errs = append(errs, extraItersRange.check("--isolation-iters", *o.IsolationIters))
	}
	if o.MaxInFlight != nil {
		errs = append(errs, inFlightRange.check("--max-in-flight", *o.MaxInFlight))
	}
	if o.BackgroundRate != nil {
		if err := input.CheckRate(*o.BackgroundRate); err != nil {
			errs = append(errs, fmt.Errorf("--background-rate: %w", err))
		}
	}
	if f := o.Scale; f != nil && (!isFinite(*f) || *f <= 0) {
		errs = append(errs, fmt.Errorf("--scale must be a finite number above 0, not %v", *f))
	}
	if f := o.TimeScale; f != nil && (!isFinite(*f) || *f < 0) {
		errs = append(errs, fmt.Errorf("--time-scale must be a finite number, 0 or more, not %v", *f))
	}
	return errors.Join(errs...)
}

func isFinite(f float64) bool { return !math.IsNaN(f) && !math.IsInf(f, 0) }

func scaleSizes(list iter.Seq[*Pattern], factor float64) error {
	scaled := map[matrixID]matrix.Matrix{}
	for p := range list {
		id := identify(p.Matrix)
		if _, done := scaled[id]; !done {
			m, err := p.Matrix.Scale(factor)
			if err != nil {
				return fmt.Errorf("in pattern %q, %w", p.Name, err)
			}
			scaled[id] = m
		}
		p.Matrix = scaled[id]
		if err := p.scaleStorage(factor); err != nil {
			return fmt.Errorf("in pattern %q, %w", p.Name, err)
		}
	}
	return nil
}

func scaleTimes(list []Pattern, factor float64) error {
	for i := range list {
		p := &list[i]
		for _, d := range []*time.Duration{&p.Start, &p.SleepBefore, &p.SleepAfter} {
			seconds := d.Seconds() * factor
			if err := checkSeconds("a sleep or arrival", seconds); err != nil {
				return fmt.Errorf("in pattern %q, %w", p.Name, err)
			}
			*d = fromSeconds(seconds)
		}
	}
	return nil
}

func fromSeconds(seconds float64) time.Duration {
	return time.Duration(math.Round(seconds * float64(time.Second)))
}
