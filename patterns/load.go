package patterns

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
)

// Load reads the YAML config at path, and the matrix files that it names, and
// fills in the defaults. The findings it returns are warnings. Any error is a
// *LoadError with everything that is wrong; the warnings come with it too, as
// they may explain it.
func Load(path string) (*Workload, []Finding, error) {
	var found findings
	w := load(path, &found)
	if errs := found.of(Error); len(errs) > 0 {
		return nil, found.of(Warning), &LoadError{errs}
	}
	return w, found.of(Warning), nil
}

// load does as much as the input allows. What it returns is whole only if it
// found no error.
func load(path string, found *findings) *Workload {
	doc := readDocument(path, found)
	if doc == nil {
		return nil
	}
	w, entries := decodeConfig(doc)
	files := newMatrixFiles(path, found)
	for i := range entries {
		if e := &entries[i]; e.file != "" {
			e.Matrix = files.read(e.file, e.matrixAt)
		}
	}
	w.Files = append([]string{path}, slices.Sorted(maps.Keys(files.byPath))...)
	assignNames(entries)
	w.WorldSize = commonWorldSize(entries, found)
	checkArrivals(entries, found)
	w.Patterns = make([]Pattern, len(entries))
	for i, e := range entries {
		w.Patterns[i] = e.Pattern
		w.origins = append(w.origins, origin{at: e.matrixAt})
	}
	return w
}

// entry is a pattern with what the loader must remember of how it was written.
// A matrix that could not be read stays the zero Matrix.
type entry struct {
	Pattern
	file     string // as the config spells it; "" for an inline matrix
	matrixAt place
	hasStart bool
	startAt  place
}

// assignNames gives each pattern a name of its own. Names from the config have
// the first claim, then default names; repeats become name_2, name_3 and so on.
func assignNames(entries []entry) {
	holder := make(map[string]int, len(entries))
	claim := func(name string, i int) bool {
		if _, taken := holder[name]; !taken {
			holder[name] = i
		}
		return holder[name] == i
	}
	for i, e := range entries {
		if e.Name != "" {
			claim(e.Name, i)
		}
	}
	for i := range entries {
		e := &entries[i]
		e.Name = cmp.Or(e.Name, stem(e.file), fmt.Sprintf("pattern_%d", i))
		claim(e.Name, i)
	}
	repeats := map[string]int{}
	for i := range entries {
		e := &entries[i]
		for base := e.Name; !claim(e.Name, i); {
			repeats[base]++
			e.Name = fmt.Sprintf("%s_%d", base, repeats[base]+1)
		}
	}
}

func stem(path string) string {
	_, name := filepath.Split(path)
	return strings.TrimSuffix(name, filepath.Ext(name))
}

func commonWorldSize(entries []entry, found *findings) int {
	size, first := 0, ""
	for _, e := range entries {
		switch ranks := e.Matrix.Ranks(); {
		case size == 0:
			size, first = ranks, e.Name
		case ranks != 0 && ranks != size:
			found.errorf(e.matrixAt, "world-size-mismatch",
				"this matrix is %[1]d × %[1]d, but that of pattern %[2]q is %[3]d × %[3]d; pad the smaller with rows and columns of 0", ranks, first, size)
		}
	}
	return size
}

func checkArrivals(entries []entry, found *findings) {
	order := arrivalOrder{}
	for i := range entries {
		if e := &entries[i]; e.hasStart {
			if err := order.add(&e.Pattern); err != nil {
				found.errorf(e.startAt, "start-order", "start_sec of pattern %q goes backwards: %v", e.Name, err)
			}
		}
	}
}
