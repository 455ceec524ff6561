package patterns

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/ctperf/ctperf/matrix"
)

// matrixFiles finds the matrix files that a config names and reads each once.
type matrixFiles struct {
	*findings
	// configDir is "" or ends in a separator. Names are appended to it, not
	// joined: cleaning "link/../m.txt" would lead to another file.
	configDir string
	byPath    map[string]matrix.Matrix
	// moved holds the folders that have had their one warning.
	moved map[string]bool
}

func newMatrixFiles(configPath string, found *findings) *matrixFiles {
	dir, _ := filepath.Split(configPath)
	return &matrixFiles{found, dir, map[string]matrix.Matrix{}, map[string]bool{}}
}

// read returns the matrix in the file that the config names at namedAt, or the
// zero Matrix once it has recorded why not.
func (mf *matrixFiles) read(name string, namedAt place) matrix.Matrix {
	path, ok := mf.locate(name, namedAt)
	if !ok {
		return matrix.Matrix{}
	}
	key := path
	if target, err := filepath.EvalSymlinks(path); err == nil { // a pipe has no target
		key = target
	}
	m, done := mf.byPath[key]
	if !done {
		m = mf.parse(path, namedAt)
		mf.byPath[key] = m
	}
	return m
}

func (mf *matrixFiles) parse(path string, namedAt place) matrix.Matrix {
	m, warnings, err := parseMatrixFile(path)
	mf.addProblems(Warning, path, warnings)
	if bad, ok := errors.AsType[*matrix.ParseError](err); ok {
		mf.addProblems(Error, path, bad.Problems)
	} else if err != nil {
		mf.errorf(namedAt, fileErrorCode(err), "cannot read the matrix file %q: %v", path, withoutPath(err))
	}
	return m
}

func parseMatrixFile(path string) (matrix.Matrix, []matrix.Problem, error) {
	file, err := os.Open(path)
	if err != nil {
		return matrix.Matrix{}, nil, err
	}
	m, warnings, err := matrix.Parse(file)
	return m, warnings, errors.Join(err, file.Close())
}

func (mf *matrixFiles) addProblems(severity Severity, path string, problems []matrix.Problem) {
	for _, p := range problems {
		mf.add(severity, place{path, p.Line, p.Column}, p.Code, p.Message)
	}
}

// locate returns the first candidate for name that exists. One that exists and
// cannot be read is an error later, not a reason to use another file.
func (mf *matrixFiles) locate(name string, namedAt place) (path string, ok bool) {
	candidates := mf.candidates(name)
	i := slices.IndexFunc(candidates, func(path string) bool {
		_, err := os.Stat(path)
		return !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR)
	})
	if i < 0 {
		for i, path := range candidates {
			candidates[i] = strconv.Quote(path)
		}
		mf.errorf(namedAt, "missing-file", "cannot find the matrix file (tried %s); correct the path, or put the file beside the config",
			strings.Join(candidates, ", "))
		return "", false
	}
	path = candidates[i]
	if move := filepath.Dir(name) + "\x00" + filepath.Dir(path); i > 0 && filepath.IsAbs(name) && !mf.moved[move] {
		mf.moved[move] = true
		mf.warnf(namedAt, "moved-file", "%q does not exist, so %q is used, and likewise for other files missing from that folder; use paths relative to the config",
			name, path)
	}
	return path, true
}

// candidates lists the places where name may be, best first.
func (mf *matrixFiles) candidates(name string) []string {
	if !filepath.IsAbs(name) {
		return slices.Compact([]string{mf.configDir + name, name})
	}
	// KVBench's generator writes absolute paths, which break when the folder is
	// copied. The longest tail that exists is the likeliest to be the same file.
	candidates := []string{name}
	for tail := filepath.Clean(name); ; {
		var more bool
		if _, tail, more = strings.Cut(tail, string(filepath.Separator)); !more {
			return candidates
		}
		candidates = append(candidates, mf.configDir+tail)
	}
}
