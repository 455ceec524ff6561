// Package sweep measures workloads at every combination of some settings, and says
// which is best. It is pure: a Runner does the running, or the predicting.
package sweep

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/ctperf/ctperf/internal/input"
	"github.com/ctperf/ctperf/internal/text"
	"github.com/ctperf/ctperf/internal/transport/driver"
	"github.com/ctperf/ctperf/internal/transport/drivers"
	"github.com/ctperf/ctperf/matrix"
	"github.com/ctperf/ctperf/patterns"
)

// The keys that a sweep can vary, besides variables.
const (
	Size           = "size"
	scale          = "scale"
	rate           = "rate"
	blockSize      = "block_size"
	bounceSize     = "bounce_size"
	xferOp         = "xfer_op"
	transport      = "transport"
	gpuCopy        = "gpu_copy"
	gpuCopySMs     = "gpu_copy_sms"
	maxInFlight    = "max_in_flight"
	backgroundRate = "background_rate"

	variablePrefix = "env."
)

// none turns pages, the bounce buffer, the limit on SMs or the background off. Its number is 0.
const none = "none"

// A key says how a setting's values are read and written. It has a number or a word.
type key struct {
	name    string
	number  func(string) (float64, error)
	format  func(float64) string
	word    func(string) (string, error)
	inBytes bool
	// optional allows none.
	optional bool
	// load is set for a key that changes how much is asked of the system. Points are
	// ranked only at equal load, or the lightest would always win.
	load bool
}

var keys = []key{
	{name: Size, number: parseSize, format: formatSize, inBytes: true, load: true},
	{name: scale, number: parsePositive, format: formatNumber, load: true},
	{name: rate, number: parsePositive, format: formatNumber, load: true},
	{name: blockSize, number: parseSize, format: formatSize, inBytes: true, optional: true},
	{name: bounceSize, number: parseSize, format: formatSize, inBytes: true, optional: true},
	{name: xferOp, word: func(typed string) (string, error) {
		op, err := patterns.ParseOp(typed)
		return string(op), err
	}},
	{name: transport, word: input.OneOf(drivers.Names()...)},
	{name: gpuCopy, word: input.OneOf(string(driver.ByEngine), string(driver.ByKernel))},
	{name: gpuCopySMs, number: parseCount, format: formatNumber, optional: true},
	{name: maxInFlight, number: parseCount, format: formatNumber},
	{name: backgroundRate, number: input.ParseRate, format: formatRate, optional: true, load: true},
}

var variableName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)

func keyNamed(typed string) (key, error) {
	if name, isVariable := strings.CutPrefix(typed, variablePrefix); isVariable {
		switch {
		case !variableName.MatchString(name):
			return key{}, fmt.Errorf("%q is not the name of a variable", name)
		case name == "CTPERF_TOKEN" || name == "CTPERF_RANK_BOOTSTRAP":
			return key{}, fmt.Errorf("%s is how ranks join, so it cannot vary", name)
		}
		return key{name: typed, word: func(value string) (string, error) { return value, nil }}, nil
	}
	if variableName.MatchString(typed) && typed == strings.ToUpper(typed) {
		return key{}, fmt.Errorf("unknown key %q; for a variable, write %s%s", typed, variablePrefix, typed)
	}
	for _, k := range keys {
		if k.name == strings.ReplaceAll(typed, "-", "_") {
			return k, nil
		}
	}
	return key{}, fmt.Errorf("unknown key %q; use %s or env.NAME", typed, strings.Join(KeyNames(), ", "))
}

// KeyNames lists what a sweep can vary, besides variables.
func KeyNames() (names []string) {
	for _, k := range keys {
		names = append(names, k.name)
	}
	return names
}

func (k key) isVariable() bool { return strings.HasPrefix(k.name, variablePrefix) }

func (k key) parse(typed string) (s Setting, err error) {
	s.Key = k.name
	switch {
	case k.word != nil:
		s.Word, err = k.word(typed)
	case k.optional && slices.Contains([]string{none, "0"}, strings.ToLower(typed)):
	default:
		s.Number, err = k.number(typed)
	}
	if err != nil && k.word == nil && strings.LastIndex(typed, "-") > 0 {
		err = errors.New("a range has two dots, as in 4K..64M")
	}
	if err != nil {
		return s, fmt.Errorf("the value %q of %s: %w", typed, k.name, err)
	}
	return s, nil
}

func parseSize(typed string) (float64, error) {
	// A larger one would lose bytes as a JSON number.
	const most = 1 << 53
	bytes, err := matrix.ParseSize(typed)
	if err == nil && (bytes == 0 || bytes > most) {
		err = errors.New("not a size from 1 byte to 8,192 TiB")
	}
	return float64(bytes), err
}

func parsePositive(typed string) (float64, error) {
	number, err := strconv.ParseFloat(typed, 64)
	if err != nil || !(number > 0) || math.IsInf(number, 0) {
		return 0, errors.New("not a number above zero")
	}
	return number, nil
}

func parseCount(typed string) (float64, error) {
	count, err := input.ParseCount(typed)
	return float64(count), err
}

// formatSize is exact, so that no two points share a name and each can be typed back.
func formatSize(bytes float64) string {
	for _, unit := range []struct {
		suffix string
		bytes  float64
	}{{"G", 1 << 30}, {"M", 1 << 20}, {"GB", 1e9}, {"MB", 1e6}, {"K", 1 << 10}} {
		if math.Mod(bytes, unit.bytes) == 0 {
			return formatNumber(bytes/unit.bytes) + unit.suffix
		}
	}
	return strconv.FormatFloat(bytes, 'f', -1, 64)
}

func formatNumber(v float64) string { return strconv.FormatFloat(text.Round(v, 12), 'g', -1, 64) }

func formatRate(bytesPerSecond float64) string { return formatNumber(bytesPerSecond*8/1e9) + "Gbit" }
