package report

import (
	"fmt"
	"math"
	"strconv"
)

// formatNumber gives three significant digits, and every whole digit.
func formatNumber(v float64) string {
	decimals := 2
	if v != 0 {
		// Round first, or 9.996 would print as 10.00.
		rounded, _ := strconv.ParseFloat(strconv.FormatFloat(v, 'e', 2, 64), 64)
		decimals = max(0, 2-int(math.Floor(math.Log10(math.Abs(rounded))+1e-9)))
	}
	return strconv.FormatFloat(v, 'f', decimals, 64)
}

func formatMs(ms float64) string {
	// Each limit is where three digits round up into the next unit.
	switch size := math.Abs(ms); {
	case size == 0:
		return "0"
	case size < 0.9995e-3:
		return fmt.Sprintf("%.0f ns", ms*1e6)
	case size < 0.9995:
		return formatNumber(ms*1e3) + " µs"
	case size < 999.5:
		return formatNumber(ms) + " ms"
	default:
		return formatNumber(ms/1e3) + " s"
	}
}

func formatRatio(ratio float64) string {
	if ratio < 1 {
		return fmt.Sprintf("%.2fx", ratio)
	}
	return formatNumber(ratio) + "x"
}
