// Package wording holds the phrases that the table and the page share.
package wording

import (
	"fmt"
	"math"

	"github.com/ctperf/ctperf/matrix"
)

// Coverage says how many of the bytes moved were checked.
func Coverage(checked, moved int64) string {
	if checked >= moved {
		return "all " + matrix.FormatSize(checked) + " checked"
	}
	// Rounded down, so that a part never reads as the whole.
	permille := min(math.Floor(float64(checked)*1000/float64(moved)), 999)
	return fmt.Sprintf("%s of %s checked (%.1f%%)", matrix.FormatSize(checked), matrix.FormatSize(moved), permille/10)
}
