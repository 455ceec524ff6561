// Package saved tells the kinds of saved result apart, and finds them in a folder.
package saved

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A Kind is what wrote a JSON document.
type Kind int

// Unknown is another program's document.
const (
	Unknown Kind = iota
	Report
	KVBench
	Sweep
	Capacity
)

// SweepName is the "kind" field of a sweep's result.
const SweepName = "sweep"

// Signs are the fields of a document that show its Kind.
type Signs struct {
	SchemaVersion     *int            `json:"schema_version"`
	IterationsResults json.RawMessage `json:"iterations_results"`
	Name              json.RawMessage `json:"kind"`
	Objective         json.RawMessage `json:"slo_ms"`
}

// Kind says nothing of whether the document is sound.
func (s Signs) Kind() Kind {
	switch {
	case s.SchemaVersion == nil && s.IterationsResults != nil:
		return KVBench
	case string(s.Name) == `"`+SweepName+`"`:
		return Sweep
	case s.SchemaVersion != nil:
		return Report
	case s.Objective != nil:
		return Capacity
	}
	return Unknown
}

// The reader of reports refuses these two kinds with these errors.
var (
	ErrSweep    = errors.New("this is the result of a sweep, which only ctperf report shows")
	ErrCapacity = errors.New("this is the result of a capacity search, which only ctperf report shows")
)

// InFolder lists the paths in a folder that end in .json, except hidden ones.
func InFolder(folder string) (paths []string, err error) {
	entries, err := os.ReadDir(folder)
	for _, entry := range entries {
		if name := entry.Name(); !strings.HasPrefix(name, ".") && strings.EqualFold(filepath.Ext(name), ".json") {
			paths = append(paths, filepath.Join(folder, name))
		}
	}
	return paths, err
}

// IsFolder is false for a path that cannot be read, so that opening it says why.
func IsFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// Files returns the path of a file, or those of the results in a folder.
func Files(path string) ([]string, error) {
	if !IsFolder(path) {
		return []string{path}, nil
	}
	paths, err := InFolder(path)
	paths = slices.DeleteFunc(paths, IsFolder)
	if err == nil && len(paths) == 0 {
		err = fmt.Errorf("the folder %q holds no .json file", path)
	}
	return paths, err
}
