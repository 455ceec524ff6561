package verify

import (
	"testing"

	"golang.org/x/sys/cpu"
)

// A matchQuarters that never matched would only be slow, and so pass every other test.
func TestQuartersMatchUnlessAnyByteIsWrong(t *testing.T) {
	if !cpu.X86.HasAVX2 {
		t.Skip("needs AVX2")
	}
	const quarter = 3 * blockSize
	apart := uint64(quarter / 8)
	for _, p := range []Payload{NewPayload(1, 2, 3), NewPayload(1, 2, 3).Inverted()} {
		got, state := make([]byte, 4*quarter), newVectorState(p, p.counter(0))
		fillWords(got, p, p.counter(0))
		if !matchQuarters(&got[0], quarter, &state, apart*stride) {
			t.Fatal("the right bytes do not match")
		}
		for i := range got {
			got[i] ^= 1 << (i % 8)
			if matchQuarters(&got[0], quarter, &state, apart*stride) {
				t.Errorf("a flipped bit at %d matches", i)
			}
			got[i] ^= 1 << (i % 8)
		}
	}
}

func TestTheFirstFaultOfALongSpanIsFound(t *testing.T) {
	const size = 1<<20 + 4*leastQuarter + 3*blockSize + 5
	buffer, spans := make(Host, size), []Span{{Length: size, Payload: NewPayload(1, 2, 3), Offset: 3}}
	if err := buffer.Fill(spans); err != nil {
		t.Fatal(err)
	}
	// Each fault lies before the last, which stays.
	for at := int64(size - 1); at >= 0; at -= 1 + (size-at)/8 {
		buffer[at]++
		if faults, err := buffer.Check(spans); err != nil || len(faults) != 1 || faults[0].At != at {
			t.Fatalf("a fault at %d gives %+v, %v", at, faults, err)
		}
	}
}
