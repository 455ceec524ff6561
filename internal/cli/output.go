package cli

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/ctperf/ctperf/internal/input"
	"github.com/ctperf/ctperf/internal/sys/atomicfile"
)

var errOutputIsInput = errors.New("it is the config, or a file that the config names")

// An outputFile is a path for a result that was found writable before the run.
type outputFile struct {
	path string
	// stream is whether it is a device or a pipe, which must not be replaced.
	stream bool
}

func (o *outputFile) isStdout() bool { return o.path == "-" }

// jsonOutputFlag names the file for a run's JSON report.
const jsonOutputFlag = "--json-output-path"

// checkOutput returns nil for an empty path. It changes nothing.
func checkOutput(flag, path string, inputs []string) (*outputFile, error) {
	if path == "" {
		return nil, nil
	}
	output := &outputFile{path: path}
	if output.isStdout() {
		return output, nil
	}
	if err := output.check(inputs); err != nil {
		return nil, fmt.Errorf("cannot write the report to %q: %w; give %s a file in a writable folder", path, input.WithoutPath(err), flag)
	}
	return output, nil
}

func (o *outputFile) check(inputs []string) error {
	existing, err := os.Stat(o.path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return err
	case existing.IsDir():
		return errors.New("it is a folder")
	case isFile(existing, os.Stdout.Name()) && !isFile(existing, os.DevNull):
		o.path = "-"
		return nil
	case !existing.Mode().IsRegular(), isFile(existing, os.Stderr.Name()):
		o.stream = true
		return nil
	case slices.ContainsFunc(inputs, func(path string) bool { return isFile(existing, path) }):
		return errOutputIsInput
	default:
		file, err := os.OpenFile(o.path, os.O_WRONLY, 0)
		if err != nil {
			return err
		}
		_ = file.Close()
		o.path, err = filepath.EvalSymlinks(o.path)
		if err != nil {
			return err
		}
	}
	return atomicfile.Check(o.path)
}

func isFile(info fs.FileInfo, path string) bool {
	other, err := os.Stat(path)
	return err == nil && os.SameFile(info, other)
}

// write stores a result whole or not at all. If it cannot, it tries the
// temporary folder, so that a run's figures are not lost.
func (o *outputFile) write(contents func(io.Writer) error) error {
	err := o.replace(contents)
	if err == nil {
		return nil
	}
	err = fmt.Errorf("writing the report to %q: %w", o.path, err)
	if spare, spareErr := atomicfile.WriteTemp("ctperf-*.json", contents); spareErr == nil {
		return fmt.Errorf("%w; it is in %q instead", err, spare)
	}
	return err
}

func (o *outputFile) replace(contents func(io.Writer) error) error {
	if o.stream {
		// Without O_NONBLOCK, a pipe that nobody reads would hold us for ever.
		file, err := os.OpenFile(o.path, os.O_WRONLY|os.O_APPEND|syscall.O_NONBLOCK, 0)
		if err != nil {
			return err
		}
		return errors.Join(contents(file), file.Close())
	}
	return atomicfile.Write(atomicfile.File{Path: o.path, Write: contents})
}
