package trace

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"

	"github.com/ctperf/ctperf/internal/text"
)

// Load returns the requests of a trace, at least one, in order of arrival. It
// tells the format from the content. The notes are for the user, and name all
// that was sorted, left out or assumed. The first broken row is an error of
// the form "file:line: cause".
func Load(path string) (requests []Request, notes []string, err error) {
	t, notes, err := Read([]string{path}, Options{})
	return t.Requests, notes, err
}

// Read is Load with options, and returns all that the trace records. Several
// files are parts of one trace: they have one format, and their times one origin.
func Read(paths []string, options Options) (t Trace, notes []string, err error) {
	if len(paths) == 0 {
		return Trace{}, nil, errors.New("a trace needs at least one file")
	}
	if err := options.validate(); err != nil {
		return Trace{}, nil, err
	}
	found := rows{options: options}
	name := text.Printable(paths[0])
	if len(paths) > 1 {
		name += " and " + text.Count(len(paths)-1, "more file")
	}
	if err := found.readFiles(paths); err != nil {
		return Trace{}, nil, err
	}
	if err := found.finish(); err != nil {
		return Trace{}, nil, inFile(name, err)
	}
	for _, note := range found.notes.lines() {
		notes = append(notes, name+": "+note)
	}
	return found.Trace, notes, nil
}

func (r *rows) readFiles(paths []string) error {
	var read []fs.FileInfo
	for _, path := range paths {
		name := text.Printable(path)
		if len(paths) > 1 {
			r.file = name
		}
		info, err := os.Stat(path)
		if err != nil {
			return inFile(name, err)
		}
		if slices.ContainsFunc(read, func(other fs.FileInfo) bool { return os.SameFile(info, other) }) {
			return fmt.Errorf("%s: the file is given twice; to repeat a trace, use --repeat-trace", name)
		}
		read = append(read, info)
		if err := r.readFile(path); err != nil {
			return inFile(name, err)
		}
	}
	return nil
}

func (r *rows) readFile(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	return r.read(file)
}

func (r *rows) read(source io.Reader) error {
	lines, err := newLines(source)
	switch {
	case err != nil:
		return err
	case !lines.nextContent():
		return lines.err()
	case bytes.HasPrefix(lines.content(), []byte("{")):
		return readJSONLines(lines, r)
	case bytes.HasPrefix(lines.content(), []byte("[")):
		return &lineError{lines.Number, errors.New("this is a JSON array; write one request a line, as jq -c '.[]' does")}
	}
	return readCSV(lines, r)
}
