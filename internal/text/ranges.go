package text

import (
	"strconv"
	"strings"
)

// Spans writes each run among rising numbers as "3" or "0-2".
func Spans(numbers []int) (spans []string) {
	for first, last := 0, 0; last < len(numbers); last++ {
		if last+1 < len(numbers) && numbers[last+1] == numbers[last]+1 {
			continue
		}
		span := strconv.Itoa(numbers[first])
		if last > first {
			span += "-" + strconv.Itoa(numbers[last])
		}
		spans, first = append(spans, span), last+1
	}
	return spans
}

// Ranges writes rising numbers as the kernel does: "0-2,5".
func Ranges(numbers []int) string { return strings.Join(Spans(numbers), ",") }

// Ranks writes "rank 3" or "ranks 0-2,5".
func Ranks(ranks []int) string {
	if len(ranks) == 1 {
		return "rank " + Ranges(ranks)
	}
	return "ranks " + Ranges(ranks)
}
