package patterns

import (
	"errors"
	"io"
	"os"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/ctperf/ctperf/internal/input/filekind"
	"github.com/ctperf/ctperf/matrix"
)

// trafficFile is a matrix file or a tp file, and what reading it gave.
type trafficFile struct {
	findings
	path    string
	form    trafficForm
	namedAt Position

	matrix matrix.Matrix
	// storage and storageOrigins are in the order of storageKeys.
	storage        [2]StorageSizes
	storageOrigins [2]storageOrigin
}

func (f *trafficFile) hasStorageRow() bool {
	return f.storageOrigins[0].ranks+f.storageOrigins[1].ranks > 0
}

// readTrafficFiles reads each file that the patterns name, once.
func (dr *draft) readTrafficFiles(finder *fileFinder) {
	type fileKey struct {
		name string
		form trafficForm
	}
	byName, byTarget := map[fileKey]*trafficFile{}, map[fileKey]*trafficFile{}
	var files []*trafficFile
	var targets []string
	for i := range dr.origins {
		o := &dr.origins[i]
		if o.file == "" || dr.full() || byName[fileKey{o.file, o.form}] != nil {
			continue
		}
		path, ok := finder.locate(string(o.form), o.file, o.trafficAt)
		if !ok {
			continue
		}
		target := fileKey{realPath(path), o.form}
		if byTarget[target] == nil {
			byTarget[target] = &trafficFile{path: path, form: o.form, namedAt: o.trafficAt}
			files, targets = append(files, byTarget[target]), append(targets, target.name)
		}
		byName[fileKey{o.file, o.form}] = byTarget[target]
	}
	slices.Sort(targets)
	dr.Files = append(dr.Files, slices.Compact(targets)...)
	dr.readInParallel(files)
	for i := range dr.origins {
		if file := byName[fileKey{dr.origins[i].file, dr.origins[i].form}]; file != nil {
			dr.attach(i, file)
		}
	}
}

// readInParallel takes the files' findings in the order of the list, whichever
// is read first.
func (dr *draft) readInParallel(files []*trafficFile) {
	// Between batches findings are merged, which bounds what waits in memory.
	const batchSize = 256
	for batch := range slices.Chunk(files, batchSize) {
		if dr.full() {
			return
		}
		var taken atomic.Int64
		var readers sync.WaitGroup
		for range min(runtime.GOMAXPROCS(0), len(batch)) {
			readers.Go(func() {
				for i := taken.Add(1); i <= int64(len(batch)); i = taken.Add(1) {
					f := batch[i-1]
					f.withFile(f.path, string(f.form), f.namedAt, func(file *os.File) { f.readNamed(file) })
				}
			})
		}
		readers.Wait()
		for _, f := range batch {
			dr.takeFindings(&f.findings)
		}
	}
}

// takeFindings moves the findings of other into fs.
func (fs *findings) takeFindings(other *findings) {
	for _, f := range other.list {
		fs.add(f.Severity, Position{f.File, f.Line, f.Column}, f.Code, f.Message)
	}
	*other = findings{}
}

// attach gives a pattern the traffic in its file.
func (dr *draft) attach(pattern int, file *trafficFile) {
	p, o := &dr.Patterns[pattern], &dr.origins[pattern]
	p.Matrix, o.path = file.matrix, file.path
	switch {
	case !file.hasStorageRow():
	case o.storage != nil:
		dr.errorf(o.storage[0].at, "conflicting-keys", "storage is also set by the [read] or [write] section of %q; keep it in one place", file.path)
	default:
		p.SparseRead, p.SparseWrite, o.storage = file.storage[0], file.storage[1], &file.storageOrigins
	}
}

// readNamed reads a file that a config names.
func (f *trafficFile) readNamed(r io.Reader) {
	var head filekind.Head
	f.read(io.TeeReader(r, &head))
	if f.errors > 0 || f.form == matrixFile && filekind.IsKnownTable(head.Content()) {
		f.refuseForeign(f.path, "a matrix", head)
	}
}

func (f *trafficFile) read(r io.Reader) {
	if f.form == tpFile {
		f.readSections(r)
		return
	}
	m, warnings, err := matrix.Parse(r)
	f.matrix = m
	f.addOutcome(0, warnings, err)
}

// addOutcome records what the matrix package made of text that starts after
// linesBefore lines of the file.
func (f *trafficFile) addOutcome(linesBefore int, warnings []matrix.Problem, err error) {
	add := func(severity Severity, problems []matrix.Problem) {
		for _, p := range problems {
			f.add(severity, Position{f.path, linesBefore + p.Line, p.Column}, p.Code, p.Message)
		}
	}
	add(Warning, warnings)
	if bad, ok := errors.AsType[*matrix.ParseError](err); ok {
		add(Error, bad.Problems)
	} else if err != nil {
		f.cannotRead(f.path, string(f.form), f.namedAt, err)
	}
}
