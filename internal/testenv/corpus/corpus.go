// Package corpus seeds fuzz tests, so that a plain test run also tries damaged
// input, and always the same.
package corpus

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"testing"
)

const variantsPerSample = 200

// Seed adds some well-formed samples, and damaged variants of each.
func Seed(f *testing.F, samples ...[]byte) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, sample := range samples {
		f.Add(sample)
		for range variantsPerSample {
			variant := slices.Clone(sample)
			for range 1 + random.IntN(2) {
				variant = damage(random, variant)
			}
			f.Add(variant)
		}
	}
}

var (
	number    = regexp.MustCompile(`\d+`)
	edgeCases = []string{"0", "1", "2", "-1", "255", "4096", "2147483648", "9223372036854775807", "-9223372036854775808", "null"}
)

func damage(random *rand.Rand, data []byte) []byte {
	if len(data) == 0 {
		return data
	}
	// Random bytes seldom get past a JSON parser, and other numbers do.
	if numbers := number.FindAllIndex(data, -1); len(numbers) > 0 && random.IntN(3) > 0 {
		span := numbers[random.IntN(len(numbers))]
		return slices.Replace(data, span[0], span[1], []byte(edgeCases[random.IntN(len(edgeCases))])...)
	}
	switch at := random.IntN(len(data)); random.IntN(4) {
	case 0:
		return data[:at]
	case 1:
		return slices.Insert(data, at, byte(random.Uint32()))
	case 2:
		data[at] ^= 1 << random.IntN(8)
	default:
		copy(data[at:], "\xff\xff\xff\xff\xff\xff\xff\x7f")
	}
	return data
}
