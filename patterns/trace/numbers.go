package trace

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"time"
)

const maxTokens = math.MaxInt32

var (
	decimal = regexp.MustCompile(`^[+-]?(\d{1,40}\.?\d{0,40}|\.\d{1,40})([eE][+-]?\d{1,3})?$`)
	// oneGroup matches 1.234 and 1,234, whose mark may be a decimal one or separate thousands.
	oneGroup = regexp.MustCompile(`^[1-9]\d{0,2}[.,]\d{3}$`)

	unitNames = map[time.Duration]string{
		time.Second: "seconds", time.Millisecond: "milliseconds", time.Microsecond: "microseconds", time.Nanosecond: "nanoseconds",
	}

	errNegative = errors.New("it cannot be negative")
)

// parseDecimal is exact: a float64 would lose the microseconds of a Unix time.
func parseDecimal(value string) (*big.Rat, bool) {
	if !decimal.MatchString(value) {
		return nil, false
	}
	return new(big.Rat).SetString(value)
}

// parseTokens takes 374.0 too, which pandas makes of a column that once had a gap.
func parseTokens(value string, decimalComma bool) (int, error) {
	if n, err := strconv.ParseUint(value, 10, 31); err == nil {
		return int(n), nil
	}
	if oneGroup.MatchString(value) {
		return 0, errors.New("the mark may be a decimal one or separate thousands; write the number of tokens in digits alone")
	}
	if decimalComma {
		value = strings.Replace(value, ",", ".", 1)
	}
	switch n, ok := parseDecimal(value); {
	case !ok || !n.IsInt():
		return 0, errors.New("expected a whole number of tokens, in digits alone")
	case n.Sign() < 0:
		return 0, errNegative
	case !n.Num().IsInt64() || n.Num().Int64() > maxTokens:
		return 0, fmt.Errorf("a request has at most %d tokens", maxTokens)
	default:
		return int(n.Num().Int64()), nil
	}
}

// parseID takes 71.0 too, unless it is so large that a float64 may have rounded it.
func parseID(value string, bits int) (uint64, bool) {
	digits, wasFloat := strings.CutSuffix(value, ".0")
	id, err := strconv.ParseUint(digits, 10, bits)
	return id, err == nil && (!wasFloat || id < 1<<53)
}

// parseElapsed reads a number of units, down to whole nanoseconds.
func parseElapsed(value string, unit time.Duration) (time.Duration, error) {
	if n, err := strconv.ParseInt(strings.TrimSuffix(value, ".0"), 10, 64); err == nil && n >= 0 && n <= int64(math.MaxInt64/unit) {
		return time.Duration(n) * unit, nil
	}
	units := unitNames[unit]
	n, ok := parseDecimal(value)
	if !ok {
		return 0, fmt.Errorf("expected a number of %s, such as 1250.5", units)
	}
	if n.Sign() < 0 {
		return 0, errNegative
	}
	nanoseconds := new(big.Int).Mul(n.Num(), big.NewInt(int64(unit)))
	if !nanoseconds.Quo(nanoseconds, n.Denom()).IsInt64() {
		return 0, fmt.Errorf("that is over 292 years; the column was read as %s", units)
	}
	return time.Duration(nanoseconds.Int64()), nil
}
