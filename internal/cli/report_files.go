package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/ctperf/ctperf/internal/input/saved"
	"github.com/ctperf/ctperf/internal/study/several"
)

// A resultFile is a path that report was given, or found in a folder.
type resultFile struct {
	path     string
	inFolder bool
	// stray says why something in a folder is not opened.
	stray error
}

func (f resultFile) read() (*several.Result, error) {
	if f.stray != nil {
		return nil, f.stray
	}
	return readSaved(f.path, func(source io.Reader) (*several.Result, error) { return several.Read(sourceName(f.path), source) })
}

func listResults(args []string) (files []resultFile, err error) {
	for i, arg := range args {
		if arg == "-" && slices.Contains(args[:i], "-") {
			return nil, errors.New("stdin holds one result, so give - once")
		}
		if arg == "-" || !saved.IsFolder(arg) {
			files = append(files, resultFile{path: arg})
			continue
		}
		found, err := listFolder(arg)
		if err != nil {
			return nil, err
		}
		files = append(files, found...)
	}
	return files, nil
}

func listFolder(folder string) (files []resultFile, err error) {
	paths, err := saved.InFolder(folder)
	if err != nil {
		return nil, unreadableResult(folder, err)
	}
	for _, path := range paths {
		file := resultFile{path: path, inFolder: true}
		// Opening a pipe would wait for ever.
		if info, err := os.Stat(file.path); err == nil && !info.Mode().IsRegular() {
			file.stray = errors.New("it is not a plain file")
		}
		files = append(files, file)
	}
	if len(files) == 0 {
		return nil, fmt.Errorf("the folder %q holds no .json file; give %s, or a folder of them", folder, savedResultAdvice)
	}
	return files, nil
}
