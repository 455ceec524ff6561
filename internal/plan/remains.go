package plan

import (
	"slices"

	"github.com/ctperf/ctperf/internal/memory"
)

// A Remnant is the part of a landing that no later one has overwritten: its
// bytes from From to its end.
type Remnant struct {
	Landing
	From int64
	// Guarded is whether nothing may be written just past its end.
	Guarded bool
}

// Remains returns what is still in place once the landings have arrived, in
// their order.
func Remains(landings []Landing) []Remnant {
	type slot struct {
		kind   memory.Kind
		offset int64
	}
	var remnants []Remnant
	longest := make(map[slot]int, len(landings))
	for _, landing := range slices.Backward(landings) {
		at := slot{landing.Kind, landing.Offset}
		remnant := Remnant{Landing: landing, Guarded: true}
		if i, reused := longest[at]; reused {
			if remnant.From = remnants[i].Bytes; remnant.From >= landing.Bytes {
				continue
			}
			remnants[i].Guarded = false
		}
		longest[at] = len(remnants)
		remnants = append(remnants, remnant)
	}
	slices.Reverse(remnants)
	return remnants
}
