package several

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ctperf/ctperf/internal/text"
)

// A Set gathers results, in order. Its zero value is empty.
type Set struct {
	entries []entry
	notes   []string
}

// Add takes a result's rows.
func (s *Set) Add(r *Result) { s.entries = append(s.entries, r.entries...) }

// Note adds a sentence to the views, such as why a file was left out.
func (s *Set) Note(sentence string) { s.notes = append(s.notes, sentence) }

// named returns the entries without the folder that all their files share.
func (s *Set) named() []entry {
	entries := slices.Clone(s.entries)
	shared, _ := filepath.Split(entries[0].file)
	for _, e := range entries {
		for !strings.HasPrefix(e.file, shared) {
			shared, _ = filepath.Split(strings.TrimSuffix(shared, "/"))
		}
	}
	for i := range entries {
		entries[i].file = strings.TrimPrefix(entries[i].file, shared)
	}
	return entries
}

// firstFew names some entries, and counts the others.
func firstFew(entries []entry, name func(entry) string) string {
	const few = 3
	var names []string
	for _, e := range entries[:min(few, len(entries))] {
		names = append(names, name(e))
	}
	if len(entries) > few {
		return fmt.Sprintf("%s and %d more", strings.Join(names, ", "), len(entries)-few)
	}
	return strings.Join(names, ", ")
}

func incomplete(entries []entry) []entry {
	return where(entries, func(e entry) bool { return !e.complete })
}

func nameAndStatus(e entry) string { return e.name() + " (" + e.status + ")" }

// caveats gives each error, and each warning code once.
func caveats(entries []entry) (notes []string) {
	var codes []string
	warned, messages := make(map[string][]entry), make(map[string]string)
	for _, e := range entries {
		if e.err != "" {
			notes = append(notes, e.name()+" ended early: "+e.err)
		}
		var own []string
		for _, w := range e.warnings {
			if warned[w.Code] == nil {
				codes, messages[w.Code] = append(codes, w.Code), w.Message
			}
			if !slices.Contains(own, w.Code) {
				own, warned[w.Code] = append(own, w.Code), append(warned[w.Code], e)
			}
		}
	}
	for _, code := range codes {
		which := warned[code][0].name()
		if others := len(warned[code]) - 1; others > 0 {
			which += " and " + text.Count(others, "other")
		}
		notes = append(notes, fmt.Sprintf("Warning %s in %s: %s", code, which, messages[code]))
	}
	if slices.ContainsFunc(entries, func(e entry) bool { return e.kind == kindKVBench }) {
		notes = append(notes, kvbenchCaveat)
	}
	return notes
}
