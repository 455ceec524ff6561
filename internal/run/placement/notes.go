package placement

import (
	"fmt"
	"slices"

	"github.com/ctperf/ctperf/internal/sys/topology"
	"github.com/ctperf/ctperf/internal/text"
)

// A Note is something about a binding that the user may want to change.
type Note struct {
	Kind NoteKind
	// Finding completes "rank 3 …".
	Finding, Remedy string
}

// A NoteKind groups the notes of many ranks into one message.
type NoteKind uint8

// The kinds of note, in the order that they are told.
const (
	LeftOut NoteKind = iota
	Unlocated
	Unusable
	Degraded
	Tie
	DataDirect
	SpareRails
	Crowded
	noteKinds
)

const pairingRemedy = "in a virtual machine, set " + topology.NCCLVariable + " to the provider's topology file, or name each rank's ports with --nics"

func (b *Binding) note(kind NoteKind, finding, remedy string) {
	b.Notes = append(b.Notes, Note{kind, finding, remedy})
}

// Has reports whether the binding has a note of some kind.
func (b *Binding) Has(kind NoteKind) bool {
	return slices.ContainsFunc(b.Notes, func(n Note) bool { return n.Kind == kind })
}

// Summarize returns one message for each kind of note. Bindings are indexed by
// rank, and may be nil. Name says how to call a rank.
func Summarize(bindings []*Binding, name func(rank int) string) (messages []string) {
	for kind := range noteKinds {
		var first Note
		var ranks []int
		for rank, binding := range bindings {
			if binding == nil || !binding.Has(kind) {
				continue
			}
			if ranks == nil {
				first = binding.Notes[slices.IndexFunc(binding.Notes, func(n Note) bool { return n.Kind == kind })]
			}
			ranks = append(ranks, rank)
		}
		switch {
		case len(ranks) == 1:
			messages = append(messages, fmt.Sprintf("%s %s; %s", name(ranks[0]), first.Finding, first.Remedy))
		case len(ranks) > 1:
			messages = append(messages, fmt.Sprintf("%s %s; %s. This concerns ranks %s", name(ranks[0]), first.Finding, first.Remedy, text.Ranges(ranks)))
		}
	}
	return messages
}
