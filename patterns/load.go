package patterns

import (
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/ctperf/ctperf/internal/input"
	"github.com/ctperf/ctperf/matrix"
)

const (
	defaultIters          = 10
	defaultWarmupIters    = 3
	defaultIsolationIters = 10
)

// Load reads the YAML config at path, and the files that it names, and fills in
// the defaults. It takes a bare matrix file or tp file as one pattern. The
// findings it returns are warnings. Any error is a *LoadError with everything that
// is wrong; the warnings come with it too, as they may explain it.
func Load(path string) (*Workload, []Finding, error) { return newDraft(path).load(path) }

// LoadSparse is Load with each pattern's storage in SparseRead and SparseWrite,
// so that its memory follows the ranks that have work, and not the world.
func LoadSparse(path string) (*Workload, []Finding, error) {
	dr := newDraft(path)
	dr.sparse = true
	return dr.load(path)
}

// LoadBackground is Load for a config to give to WithBackground, which may have a
// background and no other patterns.
func LoadBackground(path string) (*Workload, []Finding, error) {
	dr := newDraft(path)
	dr.asBackground = true
	return dr.load(path)
}

func (dr *draft) load(path string) (*Workload, []Finding, error) {
	dr.withFile(path, "config", startOf(path), func(file *os.File) { dr.readAnyForm(path, "config", file) })
	w := dr.finish()
	if dr.errors > 0 {
		return nil, dr.of(Warning), &LoadError{dr.of(Error)}
	}
	return w, dr.of(Warning), nil
}

// draft is a workload that is being read. Reading goes on past mistakes, so it
// is whole only if there is no error.
type draft struct {
	*Workload
	*findings
	// origins has an item for each pattern.
	origins []origin
	// patternsFile is the path of the config's patterns_file, or "".
	patternsFile    string
	budgetAt        *Position
	pooledBudgetsAt map[string]Position
	asBackground    bool
	// sparse is whether storage stays in SparseRead and SparseWrite, where it is first put.
	sparse bool
}

func newDraft(path string) *draft {
	return &draft{findings: &findings{}, pooledBudgetsAt: map[string]Position{}, Workload: &Workload{
		Iters: defaultIters, WarmupIters: defaultWarmupIters, IsolationIters: defaultIsolationIters, Files: []string{path},
	}}
}

func (dr *draft) addPattern(p Pattern, o origin) {
	dr.Patterns, dr.origins = append(dr.Patterns, p), append(dr.origins, o)
}

// withFile calls read with the open file, or records at namedAt why it cannot.
func (fs *findings) withFile(path, what string, namedAt Position, read func(*os.File)) {
	file, err := os.Open(path)
	if err == nil {
		read(file)
		err = file.Close()
	}
	if err != nil {
		fs.cannotRead(path, what, namedAt, err)
	}
}

func (fs *findings) cannotRead(path, what string, namedAt Position, err error) {
	code := "unreadable-file"
	if errors.Is(err, os.ErrNotExist) {
		code = "missing-file"
	}
	fs.errorf(namedAt, code, "cannot read the %s %q: %v; check the path and its permissions", what, path, input.WithoutPath(err))
}

func (dr *draft) readConfig(path string, r io.Reader) {
	if doc := readDocument(path, r, dr.findings); doc.Root != nil {
		finder := newFileFinder(path, dr.findings)
		dr.decodeConfig(doc, finder)
		dr.readTrafficFiles(finder)
	}
}

// finish checks the patterns against each other. It returns nil if there are none.
func (dr *draft) finish() *Workload {
	if len(dr.Patterns) == 0 || len(dr.Patterns) == len(dr.Background) && !dr.asBackground {
		return nil
	}
	dr.assignNames()
	dr.settleWorldSize()
	dr.fitStorage()
	dr.separateBackground()
	dr.checkBackground(dr.findings)
	dr.checkArrivals()
	dr.checkClasses()
	dr.source = &source{config: dr.Files[0], patternsFile: dr.patternsFile, budgetAt: dr.budgetAt, pooledBudgetsAt: dr.pooledBudgetsAt, origins: dr.origins}
	return dr.Workload
}

// settleWorldSize takes the world size from world_size, else the first matrix,
// else the longest storage list, and gives every pattern a matrix of that size.
func (dr *draft) settleWorldSize() {
	rule := fmt.Sprintf("world_size is %d; make them agree", dr.WorldSize)
	for i := range dr.Patterns {
		p := &dr.Patterns[i]
		switch ranks := p.Matrix.Ranks(); {
		case ranks == 0 || ranks == dr.WorldSize:
		case dr.WorldSize == 0:
			dr.WorldSize = ranks
			rule = fmt.Sprintf("that of pattern %[1]q is %[2]d × %[2]d; pad the smaller with rows and columns of 0", p.Name, ranks)
		default:
			dr.errorf(dr.origins[i].trafficAt, "world-size-mismatch", "this matrix is %[1]d × %[1]d, but %[2]s", ranks, rule)
		}
	}
	if dr.WorldSize == 0 {
		dr.WorldSize = min(dr.longestStorage(), input.MaxRanks)
	}
	idle, err := matrix.New(dr.WorldSize, nil)
	if err != nil && dr.errors == 0 {
		dr.errorf(dr.origins[0].at, "missing-key", "nothing says how many ranks there are; give a pattern some traffic, or set world_size")
	}
	if dr.errors > 0 {
		// Traffic that could not be read must not pass for none.
		idle = matrix.Matrix{}
	}
	for i := range dr.Patterns {
		if p := &dr.Patterns[i]; p.Matrix.Ranks() != dr.WorldSize {
			p.Matrix = idle
		}
	}
}

func (dr *draft) checkArrivals() {
	order := arrivalOrder{}
	for i := range dr.Patterns {
		if p, at := &dr.Patterns[i], dr.origins[i].startAt; at != (Position{}) {
			if err := order.add(p); err != nil {
				dr.errorf(at, "start-order", "start_sec of pattern %q goes backwards: %v", p.Name, err)
			}
		}
	}
}
