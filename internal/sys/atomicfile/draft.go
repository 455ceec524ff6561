package atomicfile

import (
	"errors"
	"os"
	"slices"
	"sync"
)

// A draft is a write that is not finished.
type draft struct {
	// made lists what must go unless it finishes, folders before their contents.
	made []string
}

// drafts holds those of the whole process. Its mutex guards their lists too.
var drafts = struct {
	sync.Mutex
	open      map[*draft]bool
	abandoned bool
}{open: make(map[*draft]bool)}

var errAbandoned = errors.New("the process is stopping")

// Abandon removes what unfinished writes have made, without waiting for their
// contents. They fail, and so do all later ones. It is for a process about to exit.
func Abandon() {
	drafts.Lock()
	defer drafts.Unlock()
	drafts.abandoned = true
	for d := range drafts.open {
		d.removeAll()
	}
}

// change makes a change to folders, which Abandon cannot come in the middle of.
func change(apply func() error) error {
	drafts.Lock()
	defer drafts.Unlock()
	if drafts.abandoned {
		return errAbandoned
	}
	return apply()
}

func newDraft() *draft {
	drafts.Lock()
	defer drafts.Unlock()
	d := new(draft)
	drafts.open[d] = true
	return d
}

func (d *draft) create(open func() (*os.File, error)) (file *os.File, err error) {
	err = change(func() error {
		file, err = open()
		if err == nil {
			d.made = append(d.made, file.Name())
		}
		return err
	})
	return file, err
}

func (d *draft) discard() {
	drafts.Lock()
	defer drafts.Unlock()
	d.removeAll()
	delete(drafts.open, d)
}

func (d *draft) removeAll() {
	for _, path := range slices.Backward(d.made) {
		_ = os.Remove(path) // what ended the write is the failure to report
	}
	d.made = nil
}
