package compare

import (
	"github.com/ctperf/ctperf/internal/input/saved"
	"github.com/ctperf/ctperf/internal/kvbench/results"
	"github.com/ctperf/ctperf/report"
)

func (r Run) isKVBench() bool { return r.Report.Transport == results.Transport }

// Load reads a ctperf report or KVBench's results.json. A comparison needs no
// more than report.ReadFigures gives, which is cheaper for a large report.
func Load(path string) (Run, error) {
	loaded, err := results.Load(path, report.Read)
	if err != nil {
		return Run{}, err
	}
	return Run{path, loaded}, nil
}

// LoadBaselines reads one file as Load does, or every .json file in a folder.
func LoadBaselines(path string) ([]Run, error) {
	paths, err := saved.Files(path)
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
