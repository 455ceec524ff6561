package atomicfile

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"
)

func TestFilesAreReplacedTogetherOrNotAtAll(t *testing.T) {
	folder, full := t.TempDir(), errors.New("disk full")
	file := func(name, contents string, failure error) File {
		return File{filepath.Join(folder, name), func(w io.Writer) error {
			_, err := io.WriteString(w, contents)
			return errors.Join(err, failure)
		}}
	}
	expect := func(want string, files int) {
		t.Helper()
		got, _ := os.ReadFile(filepath.Join(folder, "a"))
		if entries, _ := os.ReadDir(folder); string(got) != want || len(entries) != files {
			t.Errorf("a holds %q among %v; want %q among %d files", got, entries, want, files)
		}
	}
	if err := Write(file("a", "old", nil)); err != nil {
		t.Fatal(err)
	}
	if err := Write(file("a", "new", nil), file("b", "half", full)); !errors.Is(err, full) {
		t.Errorf("got %v, want %v", err, full)
	}
	expect("old", 1)
	if err := errors.Join(Check(filepath.Join(folder, "c")), Write(file("a", "new", nil), file("b", "whole", nil))); err != nil {
		t.Fatal(err)
	}
	expect("new", 2)
	if err := Check(filepath.Join(folder, "missing", "c")); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("a missing folder gave %v", err)
	}
}

func TestAbandonLeavesNothingOfAWriteUnderWay(t *testing.T) {
	folder := t.TempDir()
	t.Setenv("TMPDIR", folder)
	old := filepath.Join(folder, "old")
	if err := os.WriteFile(old, []byte("old"), 0o600); err != nil {
		t.Fatal(err)
	}
	expectOnlyOld := func() {
		t.Helper()
		got, _ := os.ReadFile(old)
		if entries, _ := os.ReadDir(folder); string(got) != "old" || len(entries) != 1 {
			t.Errorf("old holds %q among %v", got, entries)
		}
	}
	whole := func(io.Writer) error { return nil }
	interrupted := func(w io.Writer) error {
		Abandon()
		expectOnlyOld()
		_, err := io.WriteString(w, "new")
		return err
	}
	inner := filepath.Join(folder, "a", "b")
	for name, write := range map[string]func() error{
		"Write": func() error { return Write(File{old, interrupted}) },
		"WriteFolder": func() error {
			return WriteFolder(inner, []File{{filepath.Join(inner, "c"), whole}, {filepath.Join(inner, "d"), interrupted}}, []string{old})
		},
		"WriteTemp": func() error {
			_, err := WriteTemp("spare", interrupted)
			return err
		},
	} {
		if first, later := write(), Write(File{old, whole}); !errors.Is(first, errAbandoned) || !errors.Is(later, errAbandoned) {
			t.Errorf("%s gave %v, and a later Write %v", name, first, later)
		}
		expectOnlyOld()
		drafts.abandoned = false
	}
}
