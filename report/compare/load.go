package compare

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/ctperf/ctperf/internal/kvbench/results"
	"github.com/ctperf/ctperf/report"
)

func (r Run) isKVBench() bool { return r.Report.Transport == results.Transport }

// Load reads a ctperf report or KVBench's results.json.
func Load(path string) (Run, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return Run{}, err
	}
	loaded, err := report.Read(bytes.NewReader(data))
	if errors.Is(err, report.ErrKVBench) {
		loaded, err = results.Read(bytes.NewReader(data))
	}
	if err != nil {
		return Run{}, fmt.Errorf("%s: %w", path, err)
	}
	return Run{path, loaded}, nil
}

// LoadBaselines reads one file as Load does, or every .json file in a folder.
func LoadBaselines(path string) ([]Run, error) {
	paths, err := reportsAt(path)
	if err != nil {
		return nil, err
	}
	runs := make([]Run, len(paths))
	for i, path := range paths {
		runs[i], err = Load(path)
		if err != nil {
			return nil, err
		}
	}
	return runs, nil
}

func reportsAt(path string) (paths []string, err error) {
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return []string{path}, nil //nolint:nilerr // Load reports why it cannot be read.
	}
	entries, err := os.ReadDir(path)
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		if name := entry.Name(); !entry.IsDir() && !strings.HasPrefix(name, ".") && strings.EqualFold(filepath.Ext(name), ".json") {
			paths = append(paths, filepath.Join(path, name))
		}
	}
	if len(paths) == 0 {
		return nil, fmt.Errorf("the folder %q holds no .json file", path)
	}
	return paths, nil
}
