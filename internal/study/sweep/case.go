package sweep

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/ctperf/ctperf/internal/study/capacity"
	"github.com/ctperf/ctperf/internal/transport/driver"
	"github.com/ctperf/ctperf/matrix"
	"github.com/ctperf/ctperf/patterns"
)

// A Config is a workload, and the file that it came from.
type Config struct {
	// Path is empty for OneFlow.
	Path     string
	Workload *patterns.Workload
}

// OneFlow is the workload of a sweep with no config. Its size is a setting.
func OneFlow() *patterns.Workload {
	flow, _ := matrix.New(2, []matrix.Flow{{Src: 0, Dst: 1, Bytes: 1}}) // it is valid
	return &patterns.Workload{WorldSize: 2, Iters: 10, WarmupIters: 3, Patterns: []patterns.Pattern{
		{Name: "flow", Matrix: flow, Op: patterns.Write, Shards: 1},
	}}
}

// A Case is a config with some settings: what one point measures.
type Case struct {
	Config
	Settings Settings
}

// Cases returns every combination of the axes, for each config in turn.
func Cases(configs []Config, axes []Axis) (cases []Case, err error) {
	bySize := slices.ContainsFunc(axes, func(a Axis) bool { return a.Key() == Size })
	switch oneFlow := configs[0].Path == ""; {
	case oneFlow && !bySize:
		return nil, errors.New("give a config, or sweep one flow between two ranks with --vary size=4K..64M")
	case bySize && !oneFlow:
		return nil, errors.New("size is that of the one flow of a sweep with no config; to resize a config's flows, vary scale")
	case len(configs) == 1 && len(axes) == 0:
		return nil, errors.New("there is nothing to compare; add --vary KEY=V1,V2 or another config")
	}
	all, err := combinations(axes, len(configs))
	for i, config := range configs {
		if slices.ContainsFunc(configs[:i], func(c Config) bool { return c.Path == config.Path }) {
			return nil, fmt.Errorf("%s is given twice; to compare it with itself, add --vary env.UNUSED=a,b", config.Path)
		}
		for _, settings := range all {
			cases = append(cases, Case{config, settings})
		}
	}
	return cases, err
}

// Label names the case to a user.
func (c Case) Label() string { return strings.TrimSpace(c.Path + " " + c.Settings.String()) }

// Transport is empty unless it varies.
func (c Case) Transport() string {
	for _, s := range c.Settings {
		if s.Key == transport {
			return s.Word
		}
	}
	return ""
}

// GPUCopy returns what the flags chose, with what varies. Where the copier
// varies, a limit on SMs is for the kernel's points alone.
func (c Case) GPUCopy(choice driver.GPUCopy) driver.GPUCopy {
	varies := false
	for _, s := range c.Settings {
		switch s.Key {
		case gpuCopy:
			choice.By, varies = driver.Copier(s.Word), true
		case gpuCopySMs:
			choice.SMs = int(s.Number)
		}
	}
	if varies && choice.By == driver.ByEngine {
		choice.SMs = 0
	}
	return choice
}

// Variables holds NAME=VALUE for each variable that the ranks get, and NAME for one that they must lack.
func (c Case) Variables() (variables []string) {
	for _, s := range c.Settings.where(key.isVariable) {
		entry := strings.TrimPrefix(s.Key, variablePrefix)
		if s.Word != "" {
			entry += "=" + s.Word
		}
		variables = append(variables, entry)
	}
	return variables
}

// Apply returns a copy of the workload with the settings. A sweep does not keep
// these, since a thousand copies of a large workload would not fit in memory.
func (c Case) Apply() (*patterns.Workload, error) {
	w, err := c.Workload.With(patterns.Overrides{})
	// The size replaces the matrix, so it must come before a scale.
	for _, s := range slices.Concat(c.Settings.where(isSize), c.Settings.where(func(k key) bool { return !isSize(k) })) {
		if err == nil {
			w, err = s.apply(w)
		}
	}
	if err != nil {
		return nil, err
	}
	return w, w.Validate()
}

func isSize(k key) bool { return k.name == Size }

// apply may change w.
func (s Setting) apply(w *patterns.Workload) (*patterns.Workload, error) {
	var o patterns.Overrides
	switch s.Key {
	case Size:
		flow, err := matrix.New(w.WorldSize, []matrix.Flow{{Src: 0, Dst: 1, Bytes: int64(s.Number)}})
		w.Patterns[0].Matrix = flow
		return w, err
	case rate:
		demand, err := capacity.NewDemand(w)
		if err != nil {
			return nil, err
		}
		return demand.At(s.Number)
	case blockSize, bounceSize:
		s.applyPaging(w)
	case scale:
		o.Scale = &s.Number
	case xferOp:
		o.Op = patterns.Op(s.Word)
	case maxInFlight:
		o.MaxInFlight = new(int(s.Number))
	case backgroundRate:
		if len(w.Background) == 0 {
			return nil, fmt.Errorf("%s has no background to pace; add one to the config, or give --background", backgroundRate)
		}
		if o.NoBackground = s.Number == 0; !o.NoBackground {
			o.BackgroundRate = &s.Number
		}
	}
	return w.With(o)
}

// applyPaging leaves the background as it is, and patterns that only use storage.
func (s Setting) applyPaging(w *patterns.Workload) {
	for i := range w.Patterns {
		switch p := &w.Patterns[i]; {
		case p.Matrix.Bytes() == 0:
		case s.Key == blockSize && s.Number > 0:
			p.BlockSize, p.Shards = int64(s.Number), 1
		case s.Key == blockSize:
			p.BlockSize = 0
		case s.Number > 0:
			p.BounceSize = int64(s.Number)
		default:
			p.BounceSize, p.BounceMinBlocks = 0, 0
		}
	}
}
