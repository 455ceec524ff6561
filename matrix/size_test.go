package matrix_test

import (
	"math"
	"strings"
	"testing"

	"github.com/ctperf/ctperf/matrix"
)

func TestParseSize(t *testing.T) {
	for text, want := range map[string]int64{
		"0": 0, "-0": 0, "0.5": 0, "1e-999999999": 0, "8B": 8, "010": 10, "+5": 5, "1_000": 1000, "1e3": 1000,
		"1k": 1 << 10, "1M": 1 << 20, "1g": 1 << 30, "2T": 2 << 40, "1KiB": 1 << 10, "1 mib": 1 << 20, ".5K": 512,
		"1KB": 1e3, "1mb": 1e6, "1GB": 1e9, "1Tb": 1e12, "2.01KB": 2010, "4.1MB": 4_100_000,
		"1.92G": 2_061_584_302, "984.38M": 1_032_197_242, "1e+03K": 1_024_000, "1.048576000000000000e+06": 1 << 20,
		"9007199254740993": 1<<53 + 1, "9007199254740993.0": 1<<53 + 1, "9223372036854775807": math.MaxInt64,
	} {
		if got, err := matrix.ParseSize(text); err != nil || got != want {
			t.Errorf("ParseSize(%q) = %d, %v; want %d", text, got, err, want)
		}
	}
}

func TestParseSizeRefuses(t *testing.T) {
	for want, texts := range map[string][]string{
		"not a size": {"", "M", "nan", "inf", "0x10", "1X", "1Mi", "1MM", "1,5M", "1.2.3", "1 000", "_1", "1__0", "1e", "1E B", "1/2", "-"},
		"negative":   {"-1", "-1M", "-0.5"},
		"too large":  {"9223372036854775808", "9223372036854775808.0", "99999999999999999999999", "8388608T", "16777216T", "1e19", "1e999999999"},
		"too long":   {strings.Repeat("1", 100)},
	} {
		for _, text := range texts {
			_, err := matrix.ParseSize(text)
			wantError(t, err, want)
		}
	}
}

func TestFormatSize(t *testing.T) {
	for bytes, want := range map[int64]string{
		0: "0 B", 1023: "1023 B", 1024: "1 KiB", 1<<20 - 1: "1 MiB", 3 << 29: "1.5 GiB",
		2_061_584_302: "1.92 GiB", -2048: "-2 KiB", math.MaxInt64: "8 EiB",
	} {
		if got := matrix.FormatSize(bytes); got != want {
			t.Errorf("FormatSize(%d) = %q, want %q", bytes, got, want)
		}
	}
}
