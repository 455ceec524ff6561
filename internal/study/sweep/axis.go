package sweep

import (
	"encoding/csv"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/ctperf/ctperf/internal/text"
)

// MostPoints limits a sweep, since a few ranges multiply into days of running.
const MostPoints = 1024

// An Axis is the values of one --vary, in the order given.
type Axis []Setting

// Key is the name of what varies.
func (a Axis) Key() string { return a[0].Key }

// Flag is the run flag that sets the same, if there is one.
func (a Axis) Flag() string {
	if slices.Contains([]string{scale, xferOp, transport, gpuCopy, gpuCopySMs, maxInFlight, backgroundRate}, a.Key()) {
		return strings.ReplaceAll(a.Key(), "_", "-")
	}
	return ""
}

// NeedsRun is whether the key is one that no model knows.
func (a Axis) NeedsRun() bool {
	return slices.Contains([]string{transport, gpuCopy, gpuCopySMs}, a.Key()) || a[0].key().isVariable()
}

// ParseAxis reads KEY=V1,V2,... A value in double quotes may hold commas, and
// LOW..HIGH doubles from one to the other.
func ParseAxis(typed string) (axis Axis, err error) {
	name, list, _ := strings.Cut(typed, "=")
	k, err := keyNamed(strings.TrimSpace(name))
	if err != nil {
		return nil, err
	}
	reader := csv.NewReader(strings.NewReader(list))
	reader.TrimLeadingSpace = true
	lines, err := reader.ReadAll()
	if err != nil || len(lines) != 1 || strings.ContainsRune(list, 0) {
		return nil, fmt.Errorf(`%s needs values with commas between them, as in KEY=A,B; put one that holds a comma in double quotes`, k.name)
	}
	for _, value := range lines[0] {
		settings, err := k.expand(strings.TrimSpace(value))
		if err != nil {
			return nil, err
		}
		for _, s := range settings {
			if !slices.Contains(axis, s) {
				axis = append(axis, s)
			}
		}
		if len(axis) > MostPoints {
			return nil, errTooMany
		}
	}
	for i, s := range axis {
		if s.Word != "" && text.Redact(strings.TrimPrefix(s.Key, variablePrefix), s.Word) != s.Word {
			axis[i].mask = fmt.Sprintf("%s-%d", text.Redacted, i+1)
		}
	}
	return axis, nil
}

var errTooMany = fmt.Errorf("a sweep has at most %d points; give fewer values", MostPoints)

func (k key) expand(typed string) (settings []Setting, err error) {
	from, to, isRange := strings.Cut(typed, "..")
	number := k.number
	if k.isVariable() {
		number = parseSize
	}
	if isRange && number != nil {
		low, badLow := number(strings.TrimSpace(from))
		high, badHigh := number(strings.TrimSpace(to))
		bad := errors.Join(badLow, badHigh)
		switch {
		case bad == nil && low <= high:
			return k.doubling(low, high), nil
		// A variable's value may be a path with two dots in it.
		case bad == nil || !k.isVariable():
			return nil, fmt.Errorf("the range %q of %s must rise from one value above zero to another, as 4K..64M or 1..8 do", typed, k.name)
		}
	}
	setting, err := k.parse(typed)
	return []Setting{setting}, err
}

// doubling ends with high, even if that is no double of low.
func (k key) doubling(low, high float64) (settings []Setting) {
	at := func(v float64) Setting {
		if k.isVariable() {
			return Setting{Key: k.name, Word: strconv.FormatFloat(v, 'f', -1, 64)}
		}
		return Setting{Key: k.name, Number: v}
	}
	for v := low; v < high*(1-1e-9); v *= 2 {
		settings = append(settings, at(v))
	}
	return append(settings, at(high))
}

// combinations varies the last axis fastest.
func combinations(axes []Axis, configs int) ([]Settings, error) {
	all := []Settings{{}}
	for i, axis := range axes {
		if slices.ContainsFunc(axes[:i], func(a Axis) bool { return a.Key() == axis.Key() }) {
			return nil, fmt.Errorf("--vary names %s twice; give all its values in one", axis.Key())
		}
		if configs*len(all)*len(axis) > MostPoints {
			return nil, errTooMany
		}
		var longer []Settings
		for _, settings := range all {
			for _, s := range axis {
				longer = append(longer, append(slices.Clone(settings), s))
			}
		}
		all = longer
	}
	if configs > MostPoints {
		return nil, errTooMany
	}
	return all, nil
}
