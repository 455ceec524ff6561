package matrix

import (
	"fmt"
	"math"
	"math/big"
	"math/bits"
	"strconv"
	"strings"
)

// maxSizeLength bounds the arithmetic, and the message, that one size can cost.
const maxSizeLength = 64

// ParseSize returns the bytes that text stands for: a decimal number, which may
// have a fraction and an exponent, and an optional unit in any letter case.
// K, M, G, T and KiB, MiB, GiB, TiB are powers of 1,024; KB, MB, GB, TB are
// powers of 1,000; B is bytes. The product is truncated to whole bytes, as
// KVBench does. Whole numbers are exact over the whole range of an int64.
func ParseSize(text string) (int64, error) {
	if len(text) > maxSizeLength {
		return 0, fmt.Errorf("%.32q… is too long to be a size; write one like 4096, 64K or 1.5G", text)
	}
	number, unitName := cutNumber(strings.TrimSpace(text))
	unit, known := unitBytes(strings.TrimSpace(unitName))
	if !known {
		return 0, notASize(text)
	}
	if whole, err := strconv.ParseUint(number, 10, 64); err == nil {
		high, low := bits.Mul64(whole, unit)
		if high != 0 || low > math.MaxInt64 {
			return 0, sizeOverflows(text)
		}
		return int64(low), nil
	}
	value, err := strconv.ParseFloat(number, 64)
	product := value * float64(unit)
	switch {
	case value < 0:
		return 0, fmt.Errorf("%q is negative; a size is 0 or more", text)
	case product > 1<<63:
		return 0, sizeOverflows(text)
	case err != nil:
		return 0, notASize(text)
	case value == 0:
		return 0, nil
	case bits.OnesCount64(unit) == 1 && product < 1<<53:
		return int64(product), nil // KVBench's own arithmetic
	}
	// In floating point 2.01KB would be 2,009 bytes, and large sizes inexact.
	exact, ok := new(big.Rat).SetString(number)
	if !ok {
		return 0, notASize(text)
	}
	exact.Mul(exact, new(big.Rat).SetUint64(unit))
	truncated := new(big.Int).Quo(exact.Num(), exact.Denom())
	if !truncated.IsInt64() {
		return 0, sizeOverflows(text)
	}
	return truncated.Int64(), nil
}

// cutNumber splits text after the characters of a decimal number. As in Python,
// an underscore may stand between two digits.
func cutNumber(text string) (number, rest string) {
	end := 0
	for ; end < len(text); end++ {
		c := text[end]
		grouping := c == '_' && end > 0 && isDigit(text[end-1]) && end+1 < len(text) && isDigit(text[end+1])
		if !isDigit(c) && !grouping && strings.IndexByte(".eE+-", c) < 0 {
			break
		}
	}
	return strings.ReplaceAll(text[:end], "_", ""), text[end:]
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func unitBytes(name string) (bytes uint64, known bool) {
	if name == "" || strings.EqualFold(name, "B") {
		return 1, true
	}
	prefix := strings.IndexByte("KMGTkmgt", name[0])
	if prefix < 0 {
		return 0, false
	}
	switch rest := name[1:]; {
	case rest == "" || strings.EqualFold(rest, "iB"):
		return [...]uint64{1 << 10, 1 << 20, 1 << 30, 1 << 40}[prefix%4], true
	case strings.EqualFold(rest, "B"):
		return [...]uint64{1e3, 1e6, 1e9, 1e12}[prefix%4], true
	}
	return 0, false
}

func notASize(text string) error {
	return fmt.Errorf("%q is not a size; write a number and an optional unit (B, K, M, G, T, KiB, KB and so on), like 4096, 64K or 1.5G", text)
}

func sizeOverflows(text string) error {
	return fmt.Errorf("%q is too large; a size is less than 8 EiB", text)
}

// FormatSize returns a size for people to read, in powers of 1,024 and rounded
// to at most two decimals: "512 B", "1.5 GiB".
func FormatSize(bytes int64) string {
	units := [...]string{"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"}
	value, unit := float64(bytes), 0
	for math.Abs(value) >= 1023.995 { // what would round to 1024
		value /= 1024
		unit++
	}
	return strconv.FormatFloat(math.Round(value*100)/100, 'f', -1, 64) + " " + units[unit]
}
