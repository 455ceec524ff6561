package text

import (
	"fmt"
	"math"
	"strconv"
)

// Number gives three significant digits, and every whole digit.
func Number(v float64) string {
	decimals := 2
	if v != 0 {
		// Round first, or 9.996 would print as 10.00.
		rounded, _ := strconv.ParseFloat(strconv.FormatFloat(v, 'e', 2, 64), 64)
		decimals = max(0, 2-int(math.Floor(math.Log10(math.Abs(rounded))+1e-9)))
	}
	return strconv.FormatFloat(v, 'f', decimals, 64)
}

// Milliseconds writes a time in the unit that suits it.
func Milliseconds(ms float64) string {
	// Each limit is where three digits round up into the next unit.
	switch size := math.Abs(ms); {
	case size == 0:
		return "0"
	case size < 0.9995e-3:
		return fmt.Sprintf("%.0f ns", ms*1e6)
	case size < 0.9995:
		return Number(ms*1e3) + " µs"
	case size < 999.5:
		return Number(ms) + " ms"
	default:
		return Number(ms/1e3) + " s"
	}
}

// Ratio writes a factor, such as 1.25x.
func Ratio(ratio float64) string {
	if ratio < 1 {
		return fmt.Sprintf("%.2fx", ratio)
	}
	return Number(ratio) + "x"
}
