package patterns

import (
	"bufio"
	"errors"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/ctperf/ctperf/internal/input"
	"github.com/ctperf/ctperf/internal/input/filekind"
)

// Inspect reads a config, or a bare matrix file or tp file as one pattern, and
// returns every finding, errors too, in order of position.
//
// The workload is as much as could be read, or nil if no pattern could. A
// pattern whose matrix is unreadable or of the wrong size has one of no ranks,
// and WorldSize is 0 if nothing readable gives it. Only a workload with no error
// is fit to run.
func Inspect(path string) (*Workload, []Finding) { return newDraft(path).inspect(path) }

// InspectSparse is Inspect with storage in the form that LoadSparse gives.
func InspectSparse(path string) (*Workload, []Finding) {
	dr := newDraft(path)
	dr.sparse = true
	return dr.inspect(path)
}

func (dr *draft) inspect(path string) (*Workload, []Finding) {
	dr.withFile(path, "file", startOf(path), func(file *os.File) { dr.readAnyForm(path, "file", file) })
	w := dr.finish()
	return w, dr.sorted()
}

// readAnyForm reads the file that the user named, which messages call what.
func (dr *draft) readAnyForm(path, what string, file io.Reader) {
	if config := filekind.WorkloadIn(path); config != "" {
		dr.errorf(startOf(path), "wrong-file", "this is a folder, not a workload; give %q", config)
		return
	}
	// Peeked at and not opened twice, as it may be a pipe.
	r := bufio.NewReaderSize(file, input.BufferBytes)
	peeked, err := r.Peek(input.BufferBytes)
	if err != nil && !errors.Is(err, io.EOF) {
		dr.cannotRead(path, what, startOf(path), err)
		return
	}
	head := filekind.Head(slices.Clone(peeked))
	content := head.Content()
	form := formOf(path, content, head.IsWhole())
	switch form {
	case wholeConfig:
		dr.readConfig(path, r)
	case patternsFile:
		dr.errorf(startOf(path), "missing-key", "this is a patterns_file, not a config; give a config that names it in patterns_file")
	default:
		dr.readBareFile(&trafficFile{path: path, form: form, namedAt: startOf(path)}, r)
	}
	doubtful := len(dr.Patterns) == 0 || form == matrixFile && filekind.IsKnownTable(content)
	if doubtful && dr.refuseForeign(path, "a workload", head) {
		dr.Patterns, dr.origins, dr.Background = nil, nil, nil
	}
}

func (dr *draft) readBareFile(file *trafficFile, r io.Reader) {
	file.read(r)
	dr.takeFindings(&file.findings)
	if file.matrix.Ranks() > 0 || file.hasStorageRow() {
		at := startOf(file.path)
		dr.addPattern(Pattern{Op: Write, Shards: 1}, origin{at: at, trafficAt: at, form: file.form, file: file.path})
		dr.attach(0, file)
	}
}

var (
	// configOnlyKeys tell a config from a patterns_file.
	configOnlyKeys = slices.DeleteFunc(slices.Clone(topLevelKeys), func(key string) bool { return slices.Contains(patternKeys, key) })

	configKeyLine = regexp.MustCompile(`(^[\s-]*|[{,]\s*)["']?(` + strings.Join(configOnlyKeys, "|") + `)["']?\s*:`)
	configOpening = regexp.MustCompile(`^(\{|---$|%YAML|- +\w+:|[\w-]+:\s*\S*$)`)
	anchorOpening = regexp.MustCompile(`^[\w-]+:\s+&`)
	objectLine    = regexp.MustCompile(`^\{\s*".*\}$`)
	sizesLine     = regexp.MustCompile(`^"?\d[\w.+"\s,;-]*$`)
)

// formOf tells what a file is from its first lines, and from its extension only
// where they leave a doubt.
func formOf(path string, content []string, whole bool) trafficForm {
	extension := strings.ToLower(filepath.Ext(path))
	isYAML := extension == ".yaml" || extension == ".yml"
	switch {
	case slices.ContainsFunc(content, configKeyLine.MatchString):
		return wholeConfig
	case !whole && len(content) > 0 && (isYAML && !sizesLine.MatchString(content[0]) || anchorOpening.MatchString(content[0])):
		// Its keys may follow long anchors.
		return wholeConfig
	case len(content) > 0 && objectLine.MatchString(content[0]) && (len(content) > 1 || extension == ".jsonl"):
		return patternsFile
	case slices.ContainsFunc(content, sectionHeader.MatchString) && slices.ContainsFunc(content, sectionStart.MatchString), extension == ".tp":
		return tpFile
	case slices.ContainsFunc(content, sizesLine.MatchString):
		return matrixFile
	case len(content) > 0 && configOpening.MatchString(content[0]), isYAML:
		return wholeConfig
	}
	return matrixFile
}
