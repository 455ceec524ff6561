// Package atomicfile writes files whole or not at all.
package atomicfile

import (
	"bufio"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// A File is a path and what to put there. The writer keeps its first error, so
// Write need not check each call.
type File struct {
	Path  string
	Write func(io.Writer) error
}

// Write gives no file its name before all are whole. If it fails, none of the
// new files is left.
func Write(files ...File) error {
	d := newDraft()
	defer d.discard()
	return d.write(files, nil)
}

// WriteFolder is Write for files in a folder, which it makes if need be and then
// does not leave if it fails. The obsolete files go as the new ones come.
func WriteFolder(folder string, files []File, obsolete []string) error {
	d := newDraft()
	defer d.discard()
	err := change(func() error {
		d.made = missingFolders(folder)
		return os.MkdirAll(folder, 0o777)
	})
	if err != nil {
		return err
	}
	return d.write(files, obsolete)
}

// WriteTemp writes a file that os.CreateTemp names by a pattern, and returns its path.
func WriteTemp(pattern string, write func(io.Writer) error) (string, error) {
	d := newDraft()
	defer d.discard()
	file, err := d.create(func() (*os.File, error) { return os.CreateTemp("", pattern) })
	if err != nil {
		return "", err
	}
	if err := fill(file, write); err != nil {
		return "", err
	}
	return file.Name(), change(func() error {
		d.made = nil
		return nil
	})
}

// Check returns an error if the path's folder would not take a new file.
func Check(path string) error {
	d := newDraft()
	defer d.discard()
	probe, err := d.createBeside(path)
	if err != nil {
		return err
	}
	return errors.Join(probe.Close(), os.Remove(probe.Name()))
}

func (d *draft) write(files []File, obsolete []string) error {
	for _, file := range files {
		temporary, err := d.createBeside(file.Path)
		if err != nil {
			return err
		}
		if err := fill(temporary, file.Write); err != nil {
			return err
		}
	}
	return change(func() error {
		temporaries := d.made[len(d.made)-len(files):]
		for i, file := range files {
			if err := os.Rename(temporaries[i], file.Path); err != nil {
				return err
			}
			temporaries[i] = file.Path
		}
		d.made = nil
		for _, path := range obsolete {
			_ = os.Remove(path) // nothing names it any more, so it does no harm
		}
		return nil
	})
}

func fill(file *os.File, write func(io.Writer) error) error {
	buffered := bufio.NewWriterSize(file, 1<<16)
	err := write(buffered)
	if err == nil {
		err = buffered.Flush()
	}
	return errors.Join(err, file.Sync(), file.Close())
}

// createBeside leaves the permissions to the umask, unlike os.CreateTemp.
func (d *draft) createBeside(path string) (*os.File, error) {
	folder, _ := filepath.Split(path)
	return d.create(func() (*os.File, error) {
		return os.OpenFile(folder+".ctperf-"+rand.Text(), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	})
}

// missingFolders lists, outermost first, what MkdirAll would make.
func missingFolders(folder string) []string {
	if _, err := os.Lstat(folder); !errors.Is(err, fs.ErrNotExist) || folder == filepath.Dir(folder) {
		return nil
	}
	return append(missingFolders(filepath.Dir(folder)), folder)
}
